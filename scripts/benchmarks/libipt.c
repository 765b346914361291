/* Walks a file of raw PT with libipt's packet decoder, and does nothing else. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include <intel-pt.h>

int main(int argc, char **argv)
{
	int fd = argc > 1 ? open(argv[1], O_RDONLY) : -1, status;
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	struct pt_config config = { .size = sizeof(config), .begin = bytes, .end = bytes + size };
	struct pt_packet_decoder *decoder =
		bytes == MAP_FAILED ? NULL : pt_pkt_alloc_decoder(&config);
	struct pt_packet packet;

	if (!decoder || pt_pkt_sync_forward(decoder) < 0)
		return 1;
	do
		status = pt_pkt_next(decoder, &packet, sizeof(packet));
	while (status >= 0);
	return status != -pte_eos;
}
