/*
 * The first pass. Every record carries a row number, so the threads must be known before the first
 * one is written. Sources show their events here in any order.
 */
#pragma once

#include "model/model.h"

/* Call once a class has its fields. */
void census_prepare(struct event_class *class);
/* Returns -1, after reporting it, if the event is past a limit. @input names its file. */
int census_count(const struct event *event, const char *input);
/* Whether an event of that process has been counted. */
bool census_has_pid(const struct node *node, s32 pid);

/* Builds the node's processes and threads from what was counted. */
void census_finish(struct node *node);
void census_free(struct node *node);
