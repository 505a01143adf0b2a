#!/bin/sh
# Holds one kind of memory to Skua's contract, then times it beside ucx_perftest. This file is
# "run" in the bundle that bin/gpu-bundle builds.
set -eu
PATH=${PATH:-}:/usr/sbin:/usr/bin:/sbin:/bin
here=$(cd "$(dirname "$0")" && pwd)
PATH=$PATH:$here/ucx/bin
memory=cuda
ucx=$here/ucx
millis=200

usage() {
  echo "Usage: run [--memory host|cuda|rocm] [--ucx FOLDER] [--millis N]" >&2
  exit 2
}

while [ $# -gt 0 ]; do
  [ $# -gt 1 ] || usage
  case $1 in
    --memory) memory=$(echo "$2" | tr '[:upper:]' '[:lower:]') ;;
    --ucx) ucx=$2 ;;
    --millis) millis=$2 ;;
    *) usage ;;
  esac
  shift 2
done
case $memory in
  host) suite=Host ;;
  cuda) suite=Cuda ;;
  rocm) suite=Rocm ;;
  *) usage ;;
esac

export PATH LD_LIBRARY_PATH="$ucx/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export UCX_TLS="${UCX_TLS:-^tcp,ib}"
java() { "$here/java/bin/java" -cp "$here/jars/*" "$@"; }

# First, because it says why if the memory is not to be had.
status=0
java io.skua.cli.perf.PerfCommand --memory "$memory" --millis "$millis" || status=$?
[ $status != 2 ] || exit 2

echo "# The contract, on $memory memory"
tests=io.skua.transport.MemoryTest\$$suite
java io.skua.transport.LinksTest "${tests}Get" "${tests}Put" "${tests}Tcp" || status=1
if [ "$memory" = cuda ]; then
  echo "# The API for engines, between processes"
  java io.skua.transport.LinksTest io.skua.blocks.CudaCases || status=1
fi

# Its server listens on every address, so it gets a network of its own.
if unshare --map-root-user --net ip link set lo up 2>/dev/null; then
  export UCX_MM_ERROR_HANDLING=y UCX_CUDA_IPC_ENABLE_GET_ZCOPY=on
  for test in ucp_get ucp_put_bw; do
    echo "# ucx_perftest -t $test -m $memory: size, then MB/s (of 2^20 bytes)"
    for size in 4096 65536 1048576 4194304; do
      # shellcheck disable=SC2016
      timeout 60 unshare --map-root-user --net sh -c 'ip link set lo up
        "$0" >/dev/null & sleep 1
        "$0" 127.0.0.1 -t "$1" -m "$2" -s "$3" -n 1000 -w 100 -O 32 -f -v' \
        "$ucx/bin/ucx_perftest" $test "$memory" $size |
        awk -F, -v size=$size '$6 + 0 > 0 { rate = $6 } END { print size, rate; exit rate == "" }' ||
        { echo "ucx_perftest failed" >&2 && status=1; }
    done
  done
else
  echo "# ucx_perftest is left out: it needs the right to make a network namespace"
fi
exit $status
