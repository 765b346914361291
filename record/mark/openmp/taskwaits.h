/* SPDX-License-Identifier: MIT */
/*
 * The numbers of the calling thread's waits for dependences. They nest, since a thread runs tasks
 * while it waits.
 */
#pragma once

#include <stdint.h>

void taskwaits_push(uint64_t number);
/* Returns 0 if the thread is in no wait, or if there was no memory for the number. */
uint64_t taskwaits_innermost(void);
/* Ends the innermost wait, and returns what taskwaits_innermost() did. */
uint64_t taskwaits_pop(void);
/* Forgets all of the thread's waits, and frees their memory. */
void taskwaits_clear(void);
