// The one GPU kernel that Skua has. It copies many runs of bytes in one launch, where CUDA's own
// copies within a GPU take microseconds each, however short they are.
//
// It is written in PTX, CUDA's portable assembly language, which the driver compiles when it is
// loaded. So the build needs no CUDA compiler, and one text serves every GPU from Pascal on.
#pragma once

#include <stddef.h>

namespace skua {

struct Run {
  char* to;
  char* from;
  size_t bytes;
};

// The table of runs is the kernel's only argument, and arguments may take 4 KiB.
constexpr int RUNS_PER_LAUNCH = 160;
static_assert(RUNS_PER_LAUNCH * sizeof(Run) == 3840, "the kernel has both sizes in its text");

// A thread block's x chooses the run, and the threads along y share it. The target is written in
// aligned words of 8 bytes. Where the source is aligned differently, each word is cut from two of
// its words. Both hold a byte of the run, so no load leaves the run's pages.
constexpr char KERNEL_NAME[] = "copy_runs";
constexpr char KERNEL[] = R"(
.version 6.0
.target sm_60
.address_size 64

.visible .entry copy_runs(.param .align 8 .b8 runs[3840]) {
  .reg .pred %skip, %aligned;
  .reg .b32 %x, %y, %threads, %thread, %byte, %right, %left;
  .reg .b64 %run, %to, %from, %bytes, %me, %all, %head, %whole, %skew, %at, %p, %low, %high;

  mov.u32 %x, %ctaid.x;
  mov.u64 %run, runs;
  mad.wide.u32 %run, %x, 24, %run;
  ld.param.u64 %to, [%run];
  ld.param.u64 %from, [%run + 8];
  ld.param.u64 %bytes, [%run + 16];

  // This is thread "me" of the "all" that share the run.
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  mov.u32 %y, %ctaid.y;
  mad.lo.u32 %thread, %y, %threads, %thread;
  cvt.u64.u32 %me, %thread;
  mov.u32 %y, %nctaid.y;
  mul.wide.u32 %all, %y, %threads;

  // The bytes before the target's first whole word.
  neg.s64 %head, %to;
  and.b64 %head, %head, 7;
  min.u64 %head, %head, %bytes;
  setp.ge.u64 %skip, %me, %head;
  add.u64 %p, %from, %me;
  @!%skip ld.global.u8 %byte, [%p];
  add.u64 %p, %to, %me;
  @!%skip st.global.u8 [%p], %byte;
  add.u64 %to, %to, %head;
  add.u64 %from, %from, %head;
  sub.u64 %bytes, %bytes, %head;

  // The bytes after its last.
  and.b64 %whole, %bytes, -8;
  add.u64 %at, %whole, %me;
  setp.ge.u64 %skip, %at, %bytes;
  add.u64 %p, %from, %at;
  @!%skip ld.global.u8 %byte, [%p];
  add.u64 %p, %to, %at;
  @!%skip st.global.u8 [%p], %byte;

  // The words. A shift by 64 gives 0, so an aligned source needs no second load.
  and.b64 %skew, %from, 7;
  sub.u64 %from, %from, %skew;
  setp.eq.u64 %aligned, %skew, 0;
  cvt.u32.u64 %right, %skew;
  shl.b32 %right, %right, 3;
  sub.u32 %left, 64, %right;
  shl.b64 %at, %me, 3;
  shl.b64 %all, %all, 3;
  mov.u64 %high, 0;
next:
  setp.ge.u64 %skip, %at, %whole;
  @%skip ret;
  add.u64 %p, %from, %at;
  ld.global.u64 %low, [%p];
  @!%aligned ld.global.u64 %high, [%p + 8];
  shr.u64 %low, %low, %right;
  shl.b64 %high, %high, %left;
  or.b64 %low, %low, %high;
  add.u64 %p, %to, %at;
  st.global.u64 [%p], %low;
  add.u64 %at, %at, %all;
  bra next;
}
)";

}  // namespace skua
