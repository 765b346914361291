/* Turns lines like "tsc 100" and "ptw PAYLOAD ADDRESS" into raw PT, with libipt's encoder. */
#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PACKET 16

static void put(struct pt_packet packet)
{
	uint8_t bytes[LONGEST_PACKET];
	struct pt_config config = { sizeof(config), bytes, bytes + sizeof(bytes) };
	struct pt_encoder *encoder = pt_alloc_encoder(&config);
	int size = encoder ? pt_enc_next(encoder, &packet) : -1;

	if (size < 0 || fwrite(bytes, size, 1, stdout) != 1)
		abort();
	pt_free_encoder(encoder);
}

/* As a CPU does, this leaves out what the address shares with the one before. */
static void put_ptwrite(uint64_t payload, uint64_t ip, uint64_t last_ip)
{
	enum pt_ip_compression form = (ip ^ last_ip) >> 16 ? pt_ipc_sext_48 : pt_ipc_update_16;

	put((struct pt_packet){ ppt_ptw, .payload.ptw = { payload, .plc = 1, .ip = 1 } });
	put((struct pt_packet){ ppt_fup, .payload.ip = { form, ip } });
}

int main(void)
{
	uint64_t last_ip = 0;

	for (char line[100], *rest; fgets(line, sizeof(line), stdin);) {
		uint64_t first = strtoull(line + strcspn(line, " "), &rest, 0);
		uint64_t second = strtoull(rest, NULL, 0);

		if (!strncmp(line, "psb ", 4)) {
			put((struct pt_packet){ ppt_psb });
			put((struct pt_packet){ ppt_tsc, .payload.tsc = { first } });
			put((struct pt_packet){ ppt_cbr, .payload.cbr = { second } });
			put((struct pt_packet){ ppt_psbend });
			last_ip = 0;
		} else if (!strncmp(line, "tsc ", 4)) {
			put((struct pt_packet){ ppt_tsc, .payload.tsc = { first } });
		} else if (!strncmp(line, "ptw ", 4)) {
			put_ptwrite(first, second, last_ip);
			last_ip = second;
		} else if (!strncmp(line, "ovf", 3)) {
			put((struct pt_packet){ ppt_ovf });
			last_ip = 0;
		} else {
			return 2;
		}
	}
	return fflush(stdout) != 0;
}
