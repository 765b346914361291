#include "record/job/node.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/sys.h"
#include "record/job/link.h"
#include "record/process/spawn.h"

/* How long to wait for a rank that has yet to join, once the others have left. */
#define LATE_RANK_NS (2 * NS_PER_S)
/* A signal that is sent to a whole job reaches every rank within this time. */
#define DUPLICATE_NS NS_PER_S
#define MESSAGE_SIZE 16384

static void watch_link(struct job_node *node, int fd)
{
	epoll_ctl(node->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { .fd = fd } });
}

static void replace_stdio(void)
{
	int null = open("/dev/null", O_RDWR), log = memfd_create("pt-record's messages", 0);

	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(log < 0 ? null : log, STDERR_FILENO);
}

void job_node_open(struct job_node *node, int listener, u32 local_size)
{
	setsid();
	clear_cpu_affinity();
	replace_stdio();
	close_others(listener);
	allow_many_files();
	*node = (struct job_node){ epoll_create1(EPOLL_CLOEXEC), listener, local_size, .last = -1,
				   .empty_since = U64_MAX };
	watch_link(node, listener);
}

static void forward_messages(struct job_node *node, int link)
{
	char text[MESSAGE_SIZE];

	for (ssize_t size;
	     (size = pread(STDERR_FILENO, text, sizeof(text) - 1, node->forwarded)) > 0;) {
		text[size] = '\0';
		if (!link_send(link, LINK_MESSAGE, text))
			return;
		node->forwarded += size;
	}
}

static void close_link(int link, bool failed)
{
	link_send(link, failed ? LINK_FAILED : LINK_DONE, "");
	close(link);
}

static void accept_links(struct job_node *node)
{
	for (int link; (link = link_accept(node->listener)) >= 0;) {
		vec_push(&node->links, link);
		watch_link(node, link);
	}
}

static void join(struct job_node *node, int link, const char *text,
		 const struct job_reception *reception)
{
	char *rank;
	s32 pid = (s32)strtol(text, &rank, 10);

	node->joined++;
	reception->add_rank(reception->recording, pid, (s32)strtol(rank, NULL, 10));
	forward_messages(node, link);
	vec_each(variable, reception->environment)
		link_send(link, LINK_VARIABLE, *variable);
	link_send(link, LINK_DONE, "");
}

static void end_rank(const char *text, const struct job_reception *reception)
{
	char *rest;
	s32 pid = (s32)strtol(text, &rest, 10);
	s32 rank = (s32)strtol(rest, &rest, 10);

	if (pid > 0)
		reception->end_rank(reception->recording, pid, rank, (int)strtol(rest, NULL, 10));
}

/*
 * The last rank to leave stays connected if it @waits, so that the job outlasts the file's writing.
 */
static void leave(struct job_node *node, int link, bool waits)
{
	epoll_ctl(node->events, EPOLL_CTL_DEL, link, NULL);
	for (size_t i = 0; i < node->links.n; i++)
		if (node->links.at[i] == link)
			node->links.at[i] = node->links.at[--node->links.n];
	node->empty_since = clock_ns(CLOCK_MONOTONIC);
	if (waits && !node->links.n) {
		close_link(node->last, false);
		node->last = link;
	} else {
		close_link(link, false);
	}
}

/* Returns @signal, or 0 if another process of the job has just received the same signal. */
static int unless_duplicate(struct job_node *node, int signal, struct received_signal received)
{
	struct received_signal *last = &node->received[signal == SIGUSR2];

	if (last->at && last->link != received.link && received.at < last->at + DUPLICATE_NS)
		return 0;
	*last = received;
	return signal;
}

static int receive_signal(struct job_node *node, int link, const char *text)
{
	char *time;
	int signal = (int)strtol(text, &time, 10);

	return unless_duplicate(node, signal,
				(struct received_signal){ link, strtoull(time, NULL, 10) });
}

int job_node_own_signal(struct job_node *node, int signal)
{
	return unless_duplicate(node, signal,
				(struct received_signal){ -1, clock_ns(CLOCK_MONOTONIC) });
}

int job_node_serve(struct job_node *node, const struct job_reception *reception)
{
	struct epoll_event ready;
	int signal = 0;

	while (!signal && epoll_wait(node->events, &ready, 1, 0) > 0) {
		char *text;

		if (ready.data.fd == node->listener) {
			accept_links(node);
			continue;
		}

		enum link_packet kind = link_receive(ready.data.fd, &text);

		if (kind == LINK_LEAVE)
			end_rank(text, reception);
		if (kind == LINK_JOIN)
			join(node, ready.data.fd, text, reception);
		else if (kind == LINK_SIGNAL)
			signal = receive_signal(node, ready.data.fd, text);
		else
			leave(node, ready.data.fd, kind == LINK_LEAVE);
		free(text);
	}
	if (node->links.n) {
		forward_messages(node, node->links.at[0]);
		close_link(node->last, false);
		node->last = -1;
	}
	return signal;
}

bool job_node_is_over(const struct job_node *node)
{
	if (node->links.n || node->empty_since == U64_MAX)
		return false;
	return (node->expected && node->joined >= node->expected) ||
	       clock_ns(CLOCK_MONOTONIC) - node->empty_since >= LATE_RANK_NS;
}

void job_node_close(struct job_node *node, bool failed)
{
	off_t forwarded = node->forwarded;

	/*
	 * After a failure, ranks that wait to join are told. After a good recording they find the
	 * socket closed, and start another.
	 */
	if (failed && !node->joined)
		accept_links(node);
	close(node->listener);
	if (node->last >= 0)
		vec_push(&node->links, node->last);
	vec_each(link, &node->links) {
		/* A launcher may kill all ranks when one fails, so each is sent the cause. */
		if (failed)
			node->forwarded = forwarded;
		forward_messages(node, *link);
		close_link(*link, failed);
	}
	vec_free(&node->links);
	close(node->events);
}
