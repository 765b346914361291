# Public recordings from other machines and perf versions: each converts, or is refused for a
# stated cause, and --text agrees with what perf script printed for it.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Basename qw(basename);
use Test::More;

use Ptprv::Test;

my @files = shared('perf/*.data') or plan skip_all => 'the public recordings are absent';

my %refused = (
	'eclipse-v1-magic-i686-3.2.data' => qr/PERFFILE format/,
	'hotspot-v1-magic.data' => qr/PERFFILE format/,
	'simpleperf-cs-etm.data' => qr/CoreSight.*nothing to draw/s,
	'simpleperf-offcpu-tracepoint.data' => qr/simpleperf/,
);

# perf script -D lists these samples as taken in a guest's user space; perf script leaves them out.
my %in_guest = ('stijn-kvm-guest-4.13.data' => [4_230_495_148_355, 4_230_876_390_344]);

sub expected ($file) {
	my $ids = qr{(-?\d+)/(-?\d+)(?: \[(\d+)\])?};
	my @events;
	for my $line (split /\n/, slurp("$file.expected.gz")) {
		my %event;
		@event{qw(comm pid tid cpu ns name text)} =
			$line =~ /^ ?(.*?) $ids (\d+\.\d{9}): (\S+): ?(.*)\z/ or BAIL_OUT($line);
		$event{ns} = 0 + $event{ns} =~ s/\.//r;
		push @events, \%event;
	}
	return @events;
}

# perf prints no CPU for a sample that lacks one, and was not asked for addresses.
sub essence ($event, $with_cpu) {
	my $text = kernel_text($event) =~ s/^ *[0-9a-f]+ \S+ \(.*\)\z//r;
	return [$event->@{qw(ns pid tid name)}, $with_cpu ? 0 + $event->{cpu} : (), split ' ', $text];
}

# A switch holds the kernel's own name for the thread. perf prefers /proc's, which has a suffix
# for workers, and calls every thread outside its PID namespace swapper.
sub true_comm ($event) {
	return $event->{comm} if $event->{text} !~ /^prev_comm=(.*) prev_pid=[1-9]/;
	return $1;
}

sub agrees_with_perf ($file) {
	my $name = basename($file);
	my %extra = map { $_ => 1 } @{ $in_guest{$name} // [] };
	my @want = expected($file);
	my @got = grep { !delete $extra{ $_->{ns} } } events($file);
	my $with_cpu = defined $want[0]{cpu};

	same_list([map { essence($_, $with_cpu) } @got], [map { essence($_, $with_cpu) } @want],
		"$name: times, ids, events and text are perf's");
	same_list([map { $_->{comm} } @got],
		[map { $got[$_]{comm} eq $want[$_]{comm} ? $want[$_]{comm} : true_comm($want[$_]) }
			keys @want],
		"$name: commands are perf's, or else the kernel's");
	is_deeply([keys %extra], [], "$name: samples in a guest are kept") if $in_guest{$name};
	return;
}

for my $file (@files, shared('nanos6/*/perf.data')) {
	my $name = basename($file);
	if ($refused{$name}) {
		fails_with(report($file, '-o', 'no.prv'), 1, $refused{$name}, "$name is refused");
		next;
	}
	convert($file);
	agrees_with_perf($file) if -e "$file.expected.gz";
}
is_deeply([glob 'no.*'], [], 'a refusal leaves nothing');

for my $file (shared('perf/hgn-idle-sched-irq-*.data')) {
	my @idle = grep { $_->{name} eq 'power:cpu_idle' } expected($file);
	my $trace = convert($file);
	my @sleeps;
	for my $i (keys @idle) {
		my ($index) = $idle[$i]{text} =~ /^state=(\d) cpu_id=3\z/ or next;
		push @sleeps,
			[$idle[$i]{ns}, $i < $#idle ? $idle[$i + 1]{ns} : $trace->end, "state $index"];
	}
	same_list([$trace->bursts($trace->cpu(3), 75_000_021)], \@sleeps,
		'every C-state residency is what the idle events imply');
}

done_testing;
