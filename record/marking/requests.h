/* Requests from libptmark to pause, resume or finish. The program waits until each is done. */
#pragma once

#include "lib/base.h"
#include "lib/formats/marks.h"

/* Listens on a socket in @folder. Returns the descriptor to poll, or -1. */
int requests_listen(const char *folder);

/*
 * Reads one @request, which is 0 after a failure, and its @time or 0. Returns the connection or -1.
 * Closing the connection lets the program go on.
 */
int requests_take(int socket, enum marks_request *request, u64 *time);
