/* Copies the chunks that libptmark wrote into a recording's side data. */
#pragma once

/*
 * Writes the chunks in @folder to @fd, without their unused space. Returns 0, or -1 and sets errno.
 */
int chunks_copy(const char *folder, int fd);
