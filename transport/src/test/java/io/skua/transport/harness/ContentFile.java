package io.skua.transport.harness;

import static org.assertj.core.api.Assertions.assertThat;

import io.skua.transport.block.FileBytes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;

/** One nameless file, to which each item of {@link Content} is added when it is first wanted. */
final class ContentFile implements FileBytes {
  private final Map<Long, Long> starts = new HashMap<>();
  private FileChannel file;

  synchronized long startOf(long id) throws IOException {
    if (file == null) {
      Path name = Files.createTempFile("skua-content", "");
      file = FileChannel.open(name, StandardOpenOption.READ, StandardOpenOption.WRITE);
      Files.delete(name);
    }
    if (!starts.containsKey(id)) {
      starts.put(id, file.position());
      int length = (int) Content.offsetOf(id, Content.parts(id));
      assertThat(file.write(ByteBuffer.wrap(Content.bytes(id, 0, length)))).isEqualTo(length);
    }
    return starts.get(id);
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    int length = target.remaining();
    assertThat(file.read(target, position)).isEqualTo(length);
  }

  @Override
  public long send(long position, long length, WritableByteChannel channel) throws IOException {
    return file.transferTo(position, length, channel);
  }

  synchronized void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
