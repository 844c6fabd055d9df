#pragma once

#include "kernels/core/device.hpp"

namespace rpca::cpu {

// One function per source file that has entries for the table.
void add_portable_kernels(KernelTable& table);
void add_box_filters(KernelTable& table);
void add_comparisons(KernelTable& table);
void add_histogram(KernelTable& table);
void add_labelling(KernelTable& table);
void add_patch_cutting(KernelTable& table);
void add_transposes(KernelTable& table);
void add_warps(KernelTable& table);
void add_algebra(KernelTable& table);
void add_alm(KernelTable& table);

/// The instruction set that run-time dispatch chose.
const char* simd_target();

}  // namespace rpca::cpu
