package io.skua.cli;

import com.google.common.primitives.Doubles;
import org.apache.spark.network.util.JavaUtils;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the kinds of value that picocli doesn't know. */
public final class Flags {
  private Flags() {}

  /** A size as Spark writes it, in MiB. */
  public static final class Mebibytes implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      try {
        return JavaUtils.byteStringAsMb(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException("'" + text + "' is not a size such as 768m or 2g");
      }
    }
  }

  /** A factor on the usual amount of data. */
  public static final class Scale implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      Double scale = Doubles.tryParse(text);
      if (scale == null || !Double.isFinite(scale) || scale <= 0) {
        throw new TypeConversionException("'" + text + "' is not a number above 0");
      }
      return scale;
    }
  }
}
