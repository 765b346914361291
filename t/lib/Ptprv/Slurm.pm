# A private Slurm cluster of two nodes, which keeps all its files in the test's scratch folder.
#
# Each node has its own host name, boot id and network, so pt-record takes it for a host. The nodes
# are joined to each other and to nothing else, so Slurm needs no authentication. The first node also
# runs slurmctld and the user's commands.
#
# Both nodes are in one PID namespace, whose first process reads a pipe from the test. However the
# test ends, that process then ends, and the kernel kills all the others.
package Ptprv::Slurm;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Cwd qw(getcwd);
use Exporter qw(import);
use File::Path qw(make_path);
use List::Util qw(any first);
use POSIX qw(WNOHANG);
use Test::More;

use Ptprv::Test;

our @EXPORT = qw(why_no_slurm start_cluster node_names boot_id on_node slurm wait_for processes
	over_shared_memory);

my @NODES = qw(n1 n2);
my %ADDRESS = (n1 => '10.0.0.1', n2 => '10.0.0.2');
my @NAMESPACES = qw(--mount --net --uts);
my $FOLDER = getcwd() . '/slurm';
my $BOOT_ID = '/proc/sys/kernel/random/boot_id';
my (%pid_in, @daemons, @lifelines);

$ENV{PATH} .= ':/usr/sbin:/sbin';
delete @ENV{ grep { /^(?:SLURM|SRUN|SBATCH|SCANCEL|SQUEUE|SINFO|PMI|OMPI|MPI|MV2|FLUX|PALS)/ } keys %ENV };
$ENV{SLURM_CONF} = "$FOLDER/slurm.conf";

# Why the cluster cannot run here, or ''.
sub why_no_slurm () {
	return 'a private Slurm needs root' if $>;
	for my $program (qw(slurmctld slurmd srun ip unshare nsenter)) {
		return "$program is not installed; make check-slurm installs it"
			if !any { -x "$_/$program" } split /:/, $ENV{PATH};
	}
	return 'namespaces with a network cannot be made here'
		if run('unshare', @NAMESPACES, qw(--pid --ipc --fork --mount-proc ip link add type veth))->{status};
	return '';
}

sub node_names () { return @NODES }
sub boot_id ($node) { return sprintf '%08d-0000-4000-8000-000000000000', $node =~ /(\d+)/ }

# The words that run a command on a node, in the current folder.
sub on_node ($node, @command) {
	return ('nsenter', "--target=$pid_in{$node}", @NAMESPACES, qw(--pid --ipc env -C), getcwd(), @command);
}

# The words that run an MPI program whose messages go through shared memory, also between nodes.
# Over TCP, MPICH 4.0 with UCX sometimes hangs in MPI_Finalize. UCX shares memory only among
# processes with one boot id, so the program, and it alone, is shown the first node's.
sub over_shared_memory (@command) {
	return ('env', 'UCX_TLS=sysv,self', qw(unshare --mount sh -ec),
		'mount -n --bind "$1" "$2"; shift 2; exec "$@"', 'sh', "$FOLDER/$NODES[0].boot", $BOOT_ID, @command);
}

sub output_on ($node, @command) {
	my $result = run(on_node($node, @command));
	croak "@command failed on $node: $result->{err}" if $result->{status};
	return $result->{out} =~ s/\s+\z//r;
}

# Runs one of Slurm's commands, which must succeed, and gives its output.
sub slurm (@command) { return output_on($NODES[0], @command) }

# The names of the live processes on all nodes.
sub processes () {
	my $stats = output_on($NODES[0], qw(sh -c), 'cat /proc/[0-9]*/stat; true');
	return $stats =~ /^\d+ \((.*)\) [^Z]/mg;
}

# Like wait_until, but it dies at once if a node, a daemon or one of these started commands ends.
sub wait_for ($condition, @commands) {
	wait_until(sub {
		return 1 if $condition->();
		my $ended = first { waitpid $_->{pid}, WNOHANG } @commands, @daemons;
		croak "a process ended too soon:\n", slurp("$ended->{log}.err") if $ended;
		return 0;
	});
	return;
}

# proctrack/linuxproc signals every process of a step, as proctrack/cgroup does, but leaves nothing
# in the machine's cgroups. The timeouts are long, so that load cannot make Slurm give up or kill.
sub write_configuration () {
	make_path(map { "$FOLDER/$_" } 'state', @NODES);
	spew("$FOLDER/hosts", "127.0.0.1 localhost\n", map { "$ADDRESS{$_} $_\n" } @NODES);
	spew($ENV{SLURM_CONF}, <<~"END", map { "NodeName=$_ CPUs=4\n" } @NODES);
		ClusterName=ptprv
		SlurmctldHost=$NODES[0]
		SlurmUser=root
		AuthType=auth/none
		CredType=cred/none
		MailProg=/bin/true
		StateSaveLocation=$FOLDER/state
		SlurmctldPidFile=$FOLDER/slurmctld.pid
		SlurmdSpoolDir=$FOLDER/%n
		SlurmdPidFile=$FOLDER/%n.pid
		SlurmdParameters=config_overrides
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU
		SchedulerParameters=batch_sched_delay=0
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		MpiDefault=pmi2
		KillWait=300
		MessageTimeout=100
		BatchStartTimeout=300
		SlurmdTimeout=0
		PartitionName=all Nodes=ALL Default=YES
		END
	return;
}

# @wrapper runs a command as its only child, in the cluster's PID namespace.
sub boot ($node, @wrapper) {
	my $script = <<~'END';
		hostname "$1"
		mount --bind "$2/$1.boot" "$3"
		mount --bind "$2/hosts" /etc/hosts
		mount -t tmpfs tmpfs /dev/shm
		ip link set lo up
		: >"$2/$1.up"
		read -r nothing
		END
	spew("$FOLDER/$node.boot", boot_id($node), "\n");
	pipe my $from_test, my $lifeline or croak "cannot make a pipe: $!";
	my $job = start({ setup => sub { open STDIN, '<&', $from_test or POSIX::_exit(126) } },
		@wrapper, 'unshare', @NAMESPACES, qw(sh -ec), $script, 'sh', $node, $FOLDER, $BOOT_ID);
	push @lifelines, $lifeline;
	push @daemons, $job;
	wait_for(sub { -e "$FOLDER/$node.up" });
	($pid_in{$node}) = slurp("/proc/$job->{pid}/task/$job->{pid}/children") =~ /(\d+)/;
	return;
}

sub connect_nodes () {
	my ($here, $there) = @pid_in{@NODES};
	my $result = run(qw(nsenter --net), "--target=$here",
		qw(ip link add eth0 type veth peer name eth0 netns), $there);
	croak "cannot connect the nodes: $result->{err}" if $result->{status};
	output_on($_, qw(sh -ec), "ip address add $ADDRESS{$_}/24 dev eth0; ip link set eth0 up") for @NODES;
	return;
}

# Returns when both nodes take jobs.
sub start_cluster () {
	write_configuration();
	boot($NODES[0], qw(unshare --pid --ipc --kill-child --mount-proc));
	boot($NODES[1], on_node($NODES[0]));
	connect_nodes();
	push @daemons, start(on_node($NODES[0], qw(slurmctld -D)));
	wait_for(sub { !run(on_node($NODES[0], 'sinfo'))->{status} });
	push @daemons, map { start(on_node($_, qw(slurmd -D))) } @NODES;
	return wait_for(sub { slurm(qw(sinfo --noheader --format), '%t %D') eq 'idle ' . @NODES });
}

# The nodes must be gone before the scratch folder is removed.
END {
	local $? = 0;
	close $_ for @lifelines;
	waitpid $_->{pid}, 0 for @daemons;
}

1;
