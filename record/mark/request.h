/* SPDX-License-Identifier: MIT */
/* Requests to the recorder. */
#pragma once

#include "lib/formats/marks.h"

/* Returns once the recorder has done it, or cannot. MARKS_RECYCLE is not waited for. */
void request(enum marks_request what);
