#pragma once

// Picks the architecture's parts of the BPF program. No other file in this folder may name them.
//
// They are macros for `#include`, because the parts and the shared headers depend on each other in turn:
//   ARCH_KERNEL_TYPES  `struct thread_struct`, `struct mm_context`, ADDRESS_SPACE_ID and VDSO_OF
//   ARCH_MACHINE       `struct Machine`, the state of one trace
//   ARCH_INTERPRETER   `begin_trace` and `step`
//   ARCH_TICK          reading the interrupted thread's registers
//   ARCH_CYCLE_COUNTER `read_cycle_counter`, for the collector

#ifdef __x86_64__
#define ARCH_KERNEL_TYPES "collect/lookahead/x86_64/kernel_types.h"
#define ARCH_MACHINE "collect/lookahead/x86_64/interpreter/machine.h"
#define ARCH_INTERPRETER "collect/lookahead/x86_64/interpreter/step.h"
#define ARCH_TICK "collect/lookahead/x86_64/tick.h"
#define ARCH_CYCLE_COUNTER "collect/lookahead/x86_64/cycle_counter.h"
#endif
