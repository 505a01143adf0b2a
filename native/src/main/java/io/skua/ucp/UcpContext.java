package io.skua.ucp;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** A UCP context. Any thread may use it. It is closed after its workers and memory. */
public final class UcpContext implements AutoCloseable {
  /** A transport on a device, such as {@code rc_verbs} on {@code mlx5_0:1}. */
  public record Resource(String transport, String device) {}

  private static final Pattern RESOURCE =
      Pattern.compile("resource +\\d+ +:.* flags \\S+ (\\w+)/(\\S+)");

  private final long handle;
  private final Environment environment;

  UcpContext(long handle, Environment environment) {
    this.handle = handle;
    this.environment = environment;
  }

  /** The transports that this context opened. */
  public List<Resource> resources() throws UcpException {
    String info =
        Ucp.text("ucp_context_print_info", (out, size) -> Ucp.contextInfo(handle, out, size));
    return RESOURCE.matcher(info).results().map(m -> new Resource(m.group(1), m.group(2))).toList();
  }

  /** The memory types for which this context has a memory domain. */
  public Set<MemoryType> memoryTypes() throws UcpException {
    long mask = Ucp.check("ucp_context_query", Ucp.contextMemoryTypes(handle));
    Set<MemoryType> types = EnumSet.allOf(MemoryType.class);
    types.removeIf(type -> (mask & (1L << type.code)) == 0);
    return types;
  }

  /** Registers memory that the caller owns, and keeps allocated until the result is closed. */
  public UcpMemory map(long address, long length, MemoryType type) throws UcpException {
    // ucp_mem_map itself accepts a type that it has no memory domain for.
    if (!memoryTypes().contains(type)) {
      throw new UcpException("this UCX has no memory domain for " + type + " memory");
    }
    return new UcpMemory(
        handle, Ucp.check("ucp_mem_map", Ucp.memoryMap(handle, address, length, type.code)));
  }

  /**
   * Has UCX allocate host memory, which peers on this host can map. Closing the result frees it.
   */
  public UcpMemory allocate(long length) throws UcpException {
    return new UcpMemory(handle, Ucp.check("ucp_mem_map", Ucp.memoryAllocate(handle, length)));
  }

  public UcpWorker newWorker() throws UcpException {
    boolean hostOnly = memoryTypes().equals(Set.of(MemoryType.HOST));
    long worker = environment.during(() -> Ucp.workerCreate(handle));
    return new UcpWorker(Ucp.check("ucp_worker_create", worker), hostOnly);
  }

  @Override
  public void close() {
    Ucp.contextDestroy(handle);
  }
}
