/* What a program asks of its recorder, through libptmark. It waits until that is done. */
#pragma once

#include "lib/formats/marks.h"

/* Returns a socket in @folder to poll, or -1. */
int requests_listen(const char *folder);

/* Takes one. Closing what this returns, unless that is -1, lets the program go on. */
int requests_take(int socket, enum marks_request *request);
