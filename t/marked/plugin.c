/* A marked plugin. */
#include <ptmark.h>

void plugin(void);

void plugin(void)
{
	PTMARK_SCOPE("plugin");
}
