/* SPDX-License-Identifier: MIT */
/* Where libomp replaces libgomp, binds threads to CPUs as libgomp would. */
#pragma once

#include <omp-tools.h>

/* Sets libgomp's defaults in the environment. Call it before the runtime reads the environment. */
void places_set_defaults(void);
/* Restores the environment, and looks up the runtime's functions. Call it at initialization. */
void places_prepare(ompt_function_lookup_t lookup);

/* Binds the caller, thread @index of an outermost team of @size, if the two runtimes disagree. */
void places_rebind(unsigned index, unsigned size);
