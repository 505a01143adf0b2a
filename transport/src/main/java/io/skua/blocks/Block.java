package io.skua.blocks;

/**
 * What a reader must know of a published block, besides its owner's address. The engine carries
 * these numbers to the reader by its own means.
 */
public record Block(long id, int length) {
  /** Throws {@link IllegalArgumentException} for a negative length. */
  public Block {
    if (length < 0) {
      throw new IllegalArgumentException("A block cannot have " + length + " bytes");
    }
  }
}
