/* SPDX-License-Identifier: MIT */
/* What the program and its loaded libraries take from libgomp. */
#pragma once

#include <stdbool.h>

struct import {
	const char *symbol; /* NULL if there is none */
	const char *library; /* "" for the program itself */
};

/* Finds the first OpenMP function that loaded code imports, and for which @matches is true. */
struct import imports_find(bool (*matches)(const char *symbol));

/* The first file that is linked with libgomp, whose search path the loader used: NULL if none. */
const char *imports_first_user(void);
