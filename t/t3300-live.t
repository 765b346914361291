# A recording made on this machine: its events, switches, system calls, interrupts and idle periods
# are those that perf script prints, in count and time.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(none sum0);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();
my ($TID, $SYSCALL, $INTERRUPT, $CSTATE) = (6400100, 6400102, 75000010, 75000021);
my $IDLE_EXIT = 4294967295;

is record(qw(-a --without pt --), built('examples/pipeline'))->{status}, 0, 'the example is recorded';
my $trace = convert('perf.data');
unlike $trace->{err}, qr/lost/i, 'without loss';

my @perf = map { Ptprv::Test::event_of(s/(\.\d{9}):/$1/r) } split /\n/,
	run(qw(perf script --ns -F), 'trace:comm,pid,tid,cpu,time,event,trace')->{out};
my @cpus = map { $_->{name} =~ /^CPU (\d+)/ } $trace->rows(1);

sub essence (@events) {
	return [sort map { join ' ', $_->@{qw(ns cpu tid name)}, split ' ', kernel_text($_) } @events];
}
same_list essence(events('perf.data')), essence(@perf), '--text has the same events';

sub on_cpu ($cpu, $names) { return grep { $_->{cpu} == $cpu && $_->{name} =~ $names } @perf }

# Some kernels record nothing while certain threads run, and pt-report says how often it saw that.
my ($unrecorded) = $trace->{err} =~ /lacks (\d+) context switch/;
$unrecorded //= 0;

subtest switches => sub {
	plan skip_all => 'tracepoints have other tids than samples in a PID namespace'
		if grep { $_->{text} =~ / prev_pid=(\d+) / && $_->{tid} >= 0 && $1 != $_->{tid} } @perf;
	my (@got, @want, $extra);
	for my $cpu (@cpus) {
		my %drawn = map { @$_ } @{ $trace->cpu($cpu)->{events}{$TID} // [] };
		for my $switch (on_cpu($cpu, qr/sched_switch/)) {
			my ($next) = $switch->{text} =~ /next_pid=(\d+)/;
			my $value = delete $drawn{ $switch->{ns} };
			# Where the switch away went unrecorded, the one back may change nothing.
			next if !defined $value && $unrecorded;
			push @got, [$cpu, $switch->{ns}, $value];
			push @want, [$cpu, $switch->{ns}, $next];
		}
		$extra += keys %drawn;
	}
	same_list \@got, \@want, 'each is drawn at its time';
	cmp_ok @got + $unrecorded + @cpus, '>=', scalar(grep { $_->{name} =~ /sched_switch/ } @perf),
		'none is missing';
	# A CPU's first thread is drawn without a switch, and its last may be seen to have left.
	cmp_ok $extra, '<=', 2 * (@cpus + $unrecorded), 'and none is added';
};

subtest 'system calls' => sub {
	for my $row ($trace->rows(2)) {
		my ($tid) = $row->{name} =~ /(\d+)\z/;
		my @calls = grep { $_->{tid} == $tid && $_->{name} =~ /^raw_syscalls/ } @perf;
		my %drawn = map { $_->[0] => $_ } $trace->bursts($row, $SYSCALL);
		my @want = map { [$calls[$_]{ns}, $calls[$_ + 1]{ns}] }
			grep { $calls[$_]{name} =~ /enter/ && $calls[$_ + 1]{name} =~ /exit/ } 0 .. $#calls - 1;
		my @got = map { [@$_[0, 1]] } grep { $_->[2] !~ /^(?:pipeline|exit|exit_group)\z/ }
			map { $drawn{$_} } sort { $a <=> $b } keys %drawn;
		same_list \@got, \@want, $row->{name};
	}
};

# [begin, end] of each stretch during which the depth, as the events change it, is above 0.
sub stretches ($change, @events) {
	my ($depth, @stretches) = (0);
	for my $event (@events) {
		my $before = $depth;
		$depth = $change->($event, $depth);
		push @stretches, [$event->{ns}, $trace->end] if $depth && !$before;
		$stretches[-1][1] = $event->{ns} if $before && !$depth;
	}
	return @stretches;
}

sub joined (@bursts) {
	my @whole;
	for my $burst (@bursts) {
		push @whole, [$burst->[0]] if !@whole || $whole[-1][1] != $burst->[0];
		$whole[-1][1] = $burst->[1];
	}
	return @whole;
}

sub nesting ($event, $depth) {
	return $event->{name} =~ /switch/ ? 0 : $event->{name} =~ /entry/ ? $depth + 1 : $depth && $depth - 1;
}

# A kernel may leave out an entry or an exit, and counting then tells nothing until the next switch.
sub unpaired_turns (@events) {
	my ($from, $sound, @open, @turns) = (0, 1);
	for my $event (@events, { name => 'sched_switch', ns => $trace->end }) {
		my ($kind, $edge) = $event->{name} =~ /(.*)_(entry|exit)\z/;
		if (!$edge) {
			push @turns, [$from, $event->{ns}] if !$sound || @open;
			($from, $sound, @open) = ($event->{ns}, 1);
		} elsif ($edge eq 'entry') {
			push @open, $kind;
		} else {
			$sound = 0 if $kind ne (pop @open // '');
		}
	}
	return @turns;
}

sub outside ($turns, @stretches) {
	return grep { my $at = $_->[0]; none { $_->[0] <= $at && $at <= $_->[1] } @$turns } @stretches;
}

sub known_bursts ($cpu, $type) { return grep { $_->[2] ne 'Unknown' } $trace->bursts($trace->cpu($cpu), $type) }

subtest interrupts => sub {
	my (@got, @want);
	for my $cpu (@cpus) {
		my @events = on_cpu($cpu, qr/^irq|^ipi|sched_switch/);
		my @unpaired = unpaired_turns(@events);
		push @got, outside(\@unpaired, joined(known_bursts($cpu, $INTERRUPT)));
		push @want, outside(\@unpaired, joined(stretches(\&nesting, @events)));
	}
	ok @want, 'there are some';
	same_list \@got, \@want, 'each is drawn from its entry to its exit';
};

sub asleep ($event, $) { return $event->{text} =~ /^state=(\d+)/ && $1 != $IDLE_EXIT }

SKIP: {
	my @want = map { stretches(\&asleep, on_cpu($_, qr/cpu_idle|sched_switch/)) } @cpus;
	skip 'no CPU slept, or this kernel does not tell', 1 if !@want;
	same_list [map { [@$_[0, 1]] } map { known_bursts($_, $CSTATE) } @cpus], \@want,
		'C-states';
}

SKIP: {
	my @want = map { stretches(sub ($e, $) { $e->{text} =~ /next_pid=0 / }, on_cpu($_, qr/sched_switch/)) }
		@cpus;
	skip 'no CPU was idle', 1 if !@want;
	my %drawn = map { $_->[0] => $_->[1] } grep { !$_->[2] } map { $trace->states($trace->cpu($_)) } @cpus;
	cmp_ok sum0(map { ($drawn{ $_->[0] } // 0) != $_->[1] } @want), '<=', $unrecorded,
		'the ' . @want . ' idle periods';
}

done_testing;
