/* Reads the steps of MPI in the threads' buffers ahead of the conversion, to align the clocks. */
#pragma once

#include "decode/marks/buffers.h"

/* @buffers is settled, and none of its marks has been taken. It is left as it is. */
struct step_reader *steps_open(const struct buffers *buffers);
