# Runs shell commands as root in a QEMU guest whose kernel has a stand-in for Intel PT. The guest has
# no network, and sees the host's files read-only. Emulation is slow, so tests look at the results on
# the host.
package Ptprv::Guest;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Carp qw(croak);
use Cwd qw(getcwd);
use Exporter qw(import);
use List::Util qw(pairs);
use Test::More;

use Ptprv::Marked;
use Ptprv::Test;

our @EXPORT = qw(in_guest record_counts);

my $GUESTS = $ENV{PTPRV_GUESTS} // source('build/qemu');
my $STEP_SECONDS = 120;
my $STEP_BLOCKS = 1 << 20;    # of 512 bytes, for any one file

# The tools are copied into the guest's memory, where every user can run them. An idle perf holds
# the tracepoints, which take seconds to close. `nobody COMMAND` runs one without privilege.
my $PROLOGUE = <<'END';
mkdir -p /run/ptprv /run/work
cp -a /mnt/tools/. /run/ptprv
export PATH="/run/ptprv/bin:/run/ptprv/t:$PATH" TMPDIR=/run HOME=/run LC_ALL=C
printf '#!/bin/sh\nexec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"\n' >/run/ptprv/bin/nobody
chmod -R a+rX /run/ptprv
chmod a+x /run/ptprv/bin/nobody
sysctl -q kernel.perf_event_paranoid=2
perf stat -e "$(pt-record -a --dry-run | grep -o ' -e [a-z_]*:[^ ]*' | cut -c5- | paste -sd,)" sleep inf &
step() {
	mkdir -m 777 "/run/work/$1"
	(cd "/run/work/$1" && ulimit -f $BLOCKS && timeout -s KILL $SECONDS sh "/mnt/$1.sh" >out 2>err; echo $? >status)
	cp -r "/run/work/$1" /mnt
	rm -r "/run/work/$1"
}
END

sub copy_tools () {
	return if -d 'tools';
	mkdir $_ for qw(tools tools/t);
	run(qw(cp -a), built('bin'), built('lib'), 'tools');
	run('cp', built('t/speaker'), built('t/steered'), 'tools/t');
	return rename compile(source('t/marked/loads.c'), libs => [built('lib/libptmark.a')]), 'tools/t/loads';
}

# With a thread for each CPU, a guest that has more CPUs than the host locks up as it patches its code.
sub boot ($images, $cpus) {
	my $shares = 'local,security_model=none';
	my $result = run(qw(qemu-system-x86_64 -accel), 'tcg,thread=single', qw(-cpu Skylake-Server -m 3G -smp), $cpus,
		qw(-nic none -display none -monitor none -serial file:console -no-reboot),
		-kernel => "$images/kernel", -initrd => "$images/initrd",
		-append => 'console=ttyS0 quiet panic=-1 tsc=reliable mitigations=off',
		-virtfs => "$shares,mount_tag=root,path=/,readonly=on,multidevs=remap",
		-virtfs => "$shares,mount_tag=work,path=" . getcwd());
	return "$result->{err}\n" . (-e 'console' ? slurp('console') : '');
}

# Takes options (cpus, flavour), and then pairs of a name and a script. Each script runs in a folder
# of the guest's memory, which ends up here under that name; /mnt is this folder, shared as over a
# network. Gives for each name the status, out and err.
sub in_guest ($options, @steps) {
	my $images = "$GUESTS/" . ($options->{flavour} // 'amd64');
	plan skip_all => 'there is no guest; make check-guest builds one on Debian 12' if !-e "$images/initrd";
	copy_tools();
	spew("$_->[0].sh", $_->[1]) for pairs @steps;
	spew('guest.sh', "export PATH='$ENV{PATH}'\nSECONDS=$STEP_SECONDS BLOCKS=$STEP_BLOCKS\n", $PROLOGUE,
		map { "step $_->[0]\n" } pairs @steps);

	my $console = boot($images, $options->{cpus} // 2);
	my %results;
	for my $name (map { $_->[0] } pairs @steps) {
		croak "the guest did not finish the step $name:\n$console" if !-e "$name/status";
		$results{$name} = { map { $_ => slurp("$name/$_") } qw(status out err) };
		$results{$name}{status} += 0;
	}
	return \%results;
}

# How many records of each type stock perf finds in a file.
sub record_counts ($path) {
	my ($totals) = split /^\S.* stats:/m, run(qw(perf report --stats -f -i), $path)->{out} =~ s/.*?Aggregated stats://sr;
	return { $totals =~ /^ *(\w+) events: +(\d+)/mg };
}

1;
