/* Turns the file that marked programs have filled into side data. */
#pragma once

/* Writes the chunks in @folder to @fd, without their empty ends. Returns -1 with errno set. */
int chunks_copy(const char *folder, int fd);
