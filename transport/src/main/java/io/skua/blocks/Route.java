package io.skua.blocks;

/**
 * How the bytes of one fetch came.
 *
 * @param direct whether they went from buffer to buffer, rather than staged through host memory
 * @param path {@code rdma} or {@code shm}, which on a GPU means IPC, or {@code tcp}; {@code local}
 *     if the blocks were the reader's own, or had no bytes
 * @param detail for a person: UCX's lanes if it was direct, and otherwise why it was not
 */
public record Route(boolean direct, String path, String detail) {}
