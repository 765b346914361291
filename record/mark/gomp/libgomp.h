/* SPDX-License-Identifier: MIT */
/* Finds GCC's own libgomp, which dlopen() cannot do by name once the switch has that name. */
#pragma once

/* Loads the file that the program would have had in a plain run. Returns NULL if there is none. */
void *libgomp_open(void);
