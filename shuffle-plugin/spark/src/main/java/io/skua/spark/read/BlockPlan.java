package io.skua.spark.read;

import io.skua.transport.block.BlockList;
import org.apache.spark.storage.BlockManagerId;

/** The blocks that a task reads from one executor. */
public record BlockPlan(BlockManagerId owner, BlockList blocks, int[] mapIndexes) {}
