/*
 * The first pass. Every record carries a row number, so the threads must be known before the first
 * one is written. Sources show their events here in any order.
 */
#pragma once

#include "model/model.h"

/* Call once a class has its fields. */
void thread_scan_prepare(struct event_class *class);
/* Returns -1, after reporting it, if the event is past a limit. @input names its file. */
int thread_scan_count(const struct event *event, const char *input);
/* Whether an event of that process has been counted. */
bool thread_scan_has_pid(const struct node *node, s32 pid);

/* Builds the node's processes and threads from what was counted. */
void thread_scan_finish(struct node *node);
void thread_scan_free(struct node *node);
