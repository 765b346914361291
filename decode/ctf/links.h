/*
 * libbabeltrace2 refuses a whole folder if one file in it does not begin as a stream does. Such a
 * folder is shown to it as a temporary folder, with links to the other files.
 */
#pragma once

/* Returns the path of that temporary folder, or NULL if none is needed or can be made. */
char *ctf_links_make(const char *folder);

/* Removes the temporary folder, and frees its path. Takes NULL too. */
void ctf_links_remove(char *links);
