/* The threads and the children of a process, as /proc lists them. */
#pragma once

#include "lib/mem.h"

typedef VEC(s32) id_list;

/* Whether /proc is that of pt-record's PID namespace, so that a pid means the same in both. */
bool family_is_visible(void);

/* Each adds to a list, and adds nothing if the process or the thread has gone. */
void family_add_threads(id_list *tids, s32 pid);
void family_add_children_of_thread(id_list *pids, s32 pid, s32 tid);
void family_add_children(id_list *pids, s32 pid);
