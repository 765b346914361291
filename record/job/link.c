#include "record/job/link.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/diag.h"
#include "lib/mem.h"

#define ATTEMPTS 10000
#define ATTEMPT_US 1000

static unsigned long checksum(const char *text)
{
	return crc32(0, (const u8 *)text, strlen(text));
}

static struct sockaddr_un address_for(const char *job_key, const char *output)
{
	struct sockaddr_un address = { AF_UNIX };

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "pt-record %u %lx %lx %.60s",
		 geteuid(), checksum(output), checksum(job_key), job_key);
	return address;
}

static bool is_same_user(int link)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.uid == geteuid();
}

static int try_to_listen(const struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (bind(fd, (const void *)address, sizeof(*address)) == 0 && listen(fd, SOMAXCONN) == 0)
		return fd;
	close(fd);
	return -1;
}

/*
 * The rank that holds the listener must not wait for room in its queue, which nobody empties yet.
 */
static int try_to_connect(int link, const struct sockaddr_un *address, bool may_wait)
{
	fcntl(link, F_SETFL, may_wait ? 0 : O_NONBLOCK);

	int err = connect(link, (const void *)address, sizeof(*address)) ? errno : 0;

	fcntl(link, F_SETFL, 0);
	return err;
}

int link_open(const char *job_key, const char *output, int *listener)
{
	struct sockaddr_un address = address_for(job_key, output);
	int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), err = ECONNREFUSED;

	/* The holder of the name may not listen yet, or may just have gone. */
	*listener = -1;
	for (int i = 0; (err == ECONNREFUSED || err == EAGAIN) && i < ATTEMPTS; i++) {
		close(*listener);
		if (i)
			usleep(ATTEMPT_US);
		*listener = try_to_listen(&address);
		err = try_to_connect(link, &address, *listener < 0);
	}
	if (!err && is_same_user(link))
		return link;
	close(link);
	close(*listener);
	return fail("cannot reach this node's recorder: %s\n"
		    "  Without -a, each rank records itself.",
		    err ? strerror(err) : "another user holds its socket");
}

int link_accept(int listener)
{
	int link;

	while ((link = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 && !is_same_user(link))
		close(link);
	return link;
}

bool link_send(int link, enum link_packet kind, const char *text)
{
	char *packet = xformat("%c%s", kind, text);
	int flags = MSG_NOSIGNAL | (kind >= LINK_MESSAGE ? MSG_DONTWAIT : 0);
	bool sent = send(link, packet, strlen(packet), flags) > 0;

	free(packet);
	return sent;
}

/*
 * If a peer exits with packets unread, recv() fails once before it returns what the peer had sent.
 */
static ssize_t receive(int link, char *packet, size_t size, int flags)
{
	ssize_t got;

	do
		got = recv(link, packet, size, flags);
	while (got < 0 && (errno == ECONNRESET || errno == EINTR));
	return got;
}

enum link_packet link_receive(int link, char **text)
{
	/*
	 * The kernel may report the end while the last packet arrives, so an end is checked twice.
	 */
	ssize_t size = receive(link, NULL, 0, MSG_PEEK | MSG_TRUNC);

	if (!size)
		size = receive(link, NULL, 0, MSG_PEEK | MSG_TRUNC);

	char *packet = xcalloc(MAX(size, 1) + 1, 1);
	enum link_packet kind =
		size > 0 && receive(link, packet, size, 0) > 0 ? *packet : LINK_CLOSED;

	*text = xstrdup(packet + 1);
	free(packet);
	return kind;
}
