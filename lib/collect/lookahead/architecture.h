#pragma once

// Picks the architecture's parts of the BPF program. No other shared file may name them.
//
// They are macros for `#include`, because the parts and the shared headers depend on each other in turn:
//   ARCH_KERNEL_TYPES  `struct thread_struct`, `struct mm_context`, ADDRESS_SPACE_ID and VDSO_OF
//   ARCH_PROCESSOR     `struct Processor` and `struct ProcessorTables`, its parts of the state of one trace
//   ARCH_INTERPRETER   `begin_trace` and `step`
//   ARCH_TICK          reading the interrupted thread's registers
//   ARCH_HOST          `read_cycle_counter` and `read_processor_facts`, for the collector
//
// With INTERPRETS_AARCH64, a test on any machine gets that interpreter.

#if defined(__aarch64__) || defined(INTERPRETS_AARCH64)
#define ARCH_KERNEL_TYPES "collect/lookahead/aarch64/kernel_types.h"
#define ARCH_PROCESSOR "collect/lookahead/aarch64/interpreter/processor.h"
#define ARCH_INTERPRETER "collect/lookahead/aarch64/interpreter/step.h"
#define ARCH_TICK "collect/lookahead/aarch64/tick.h"
#define ARCH_HOST "collect/lookahead/aarch64/host.h"
#elif defined(__x86_64__)
#define ARCH_KERNEL_TYPES "collect/lookahead/x86_64/kernel_types.h"
#define ARCH_PROCESSOR "collect/lookahead/x86_64/interpreter/processor.h"
#define ARCH_INTERPRETER "collect/lookahead/x86_64/interpreter/step.h"
#define ARCH_TICK "collect/lookahead/x86_64/tick.h"
#define ARCH_HOST "collect/lookahead/x86_64/host.h"
#endif
