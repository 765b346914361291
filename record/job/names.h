/* The output's name, such that no other rank or node of a job writes the same file. */
#pragma once

#include "record/options.h"

/* Whether every % in it begins %h, %r or %%. */
bool job_pattern_is_sound(const char *pattern);

/*
 * Turns the pattern in @options into the name of this process's file, which is @for_node or for
 * one rank. What the pattern lacks for that is added, and said.
 */
void job_name_output(struct record_options *options, bool for_node);
