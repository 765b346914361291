/*
 * The outer two levels of a log's JSON. json-c gets one entry at a time, because its tree of a
 * whole log would be many times the file's size, and because a log that was cut short has no tree.
 */
#pragma once

#include "decode/gpu/reader.h"

/* Fills the reader's log. Returns -1 after reporting an error; a text that ends early is none. */
int log_parse(struct log_reader *r);
