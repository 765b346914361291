/* Nanos6's names for events and fields, and the roles that views know them by. */
#pragma once

#include "model/event.h"

/* Each adds to @node the class for one of the runtime's events, or for one of the kernel's. */
struct event_class *nanos6_runtime_class(struct node *node, const char *name);
struct event_class *nanos6_kernel_class(struct node *node, const char *name);

/* Call once a runtime class has its fields, which may change its role. */
void nanos6_refine_role(struct event_class *class);

/* The name that views know a field by, or NULL if the field is to be left out. */
const char *nanos6_field_name(const char *field);
