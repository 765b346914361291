/* SPDX-License-Identifier: MIT */
/* Where libomp stands in for libgomp, threads are to be bound as libgomp would bind them. */
#pragma once

#include <omp-tools.h>

/* Call before the runtime reads the environment, and the second after. Only for a stand-in. */
void places_lend_defaults(void);
void places_prepare(ompt_function_lookup_t lookup);

/* Binds the caller, thread @index of an outermost team of @size, if the two runtimes disagree. */
void places_settle(unsigned index, unsigned size);
