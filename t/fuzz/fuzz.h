/* What the libFuzzer targets share. Each NAME.c here is one, and NAME.pl writes its seeds. */
#pragma once

#include <stdlib.h>

#include "lib/bytes.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);
size_t LLVMFuzzerMutate(u8 *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned seed);

/* A broken promise is a finding, like a crash. */
#define require(condition) ((condition) ? (void)0 : abort())
