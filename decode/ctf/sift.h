/*
 * libbabeltrace2 refuses a whole folder for one file that does not begin as a stream does. Such a
 * folder is shown to it as a temporary one, with links to the other files.
 */
#pragma once

/* Returns that folder, or NULL if none is needed or can be made. */
char *ctf_sift(const char *folder);

/* Removes and frees it. Takes NULL too. */
void ctf_unsift(char *sifted);
