// For kernels: the descriptors that their first arguments point to.
#pragma once

#include "lockstep_pto/kernel_side.h"
