package io.skua.hadoop.wire;

/**
 * What a NodeManager tells a reducer on Hadoop's HTTP port, in the headers of an empty response.
 *
 * <p>The request is {@code GET /skua?job=JOB&reduce=NUMBER&map=ITEM&map=ITEM}, and Hadoop's header
 * {@code UrlHash} signs that text with the job's token. It lacks the headers of a fetch, so
 * Hadoop's own handler turns it down without logging an error.
 */
public final class Announcement {
  public static final String PATH = "/skua";
  public static final String PORT_HEADER = "Skua-Port";

  /** The mean size of the segments that the request named, or 0 for none. */
  public static final String SEGMENT_BYTES_HEADER = "Skua-Segment-Bytes";

  /** The most segments that are looked at. */
  public static final int MAX_SAMPLE = 4;

  private Announcement() {}
}
