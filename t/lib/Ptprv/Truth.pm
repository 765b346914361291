# What happened in a simulation, and tests that a tool tells the same.
# A row is "cpu NUMBER" or "thread TID"; a view is a Paraver type or "state".
package Ptprv::Truth;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(max);
use Test::More;

use Ptprv::Test;

my %TITLES = (
	state => 'states', 6400100 => 'thread ids', 6400101 => 'preemptions',
	6400102 => 'system calls', 75000010 => 'interrupts', 75000011 => 'placements',
	75000020 => 'frequencies', 75000021 => 'requested C-states', 75000022 => 'entered C-states',
	75000023 => 'deepest C-states', 75000024 => 'last C-states', 75000025 => 'wake reasons',
	75000026 => 'stops', 75000030 => 'low halves', 75000031 => 'high halves',
	75000032 => 'sites', 75000033 => 'variables', 75000040 => 'losses',
);
my %IS_POINTS = map { $_ => 1 } 75000023 .. 75000025, 75000030 .. 75000033;

# The rows and views as a trace has them, in the form in which a simulation notes them.
sub rows_of ($trace) {
	return ((map { $_->{name} =~ /^CPU (\d+)/ ? ("cpu $1" => $_) : () } $trace->rows(1)),
		(map { $_->{name} =~ / (\d+)\z/ ? ("thread $1" => $_) : () } $trace->rows(2)));
}

# Frequency is restated now and then, and a CPU's label tells its place too.
sub bursts_of ($trace, $row, $view) {
	my @bursts;
	return $trace->states($row) if $view eq 'state';
	for my $burst ($trace->bursts($row, $view)) {
		$burst->[2] =~ s/^(CPU \d+) \(.*/$1/;
		if ($view == 75000020 && @bursts && "@{ $bursts[-1] }[1, 2]" eq "@$burst[0, 2]") {
			$bursts[-1][1] = $burst->[1];
		} else {
			push @bursts, $burst;
		}
	}
	return @bursts;
}

# The slack is how many ns PT's times may be off.
sub new ($class, $simulator, $slack = 0) {
	return bless { %{ $simulator->truth }, slack => $slack }, $class;
}

# One test. The items are arrays, whose first columns hold times.
sub same_timed ($self, $got, $want, $times, $name) {
	for my $i (grep { $want->[$_] } keys @$got) {
		abs($got->[$i][$_] - $want->[$i][$_]) <= $self->{slack}
			and $got->[$i][$_] = $want->[$i][$_] for 0 .. $times - 1;
	}
	return same_list($got, $want, $name);
}

# One test of events as Ptprv::Test gives them. Tracepoints' texts are another test's matter.
sub check_events ($self, $events, $name) {
	my ($got, $want) = map {
		[map { [$_->@{qw(ns cpu comm pid tid name)}, $_->{name} =~ /:/ ? () : $_->{text}] } @$_]
	} $events, $self->{events};
	return $self->same_timed($got, $want, 1, $name);
}

# The same of perf, which tells of an overflow early, in its own words and with no thread. Up to
# 6.1 at least, it gives a stale payload for a PWRE that follows no MWAIT.
sub check_perf ($self, $events, $name) {
	my @events = sort { $a->{ns} <=> $b->{ns} } @$events;
	for my $i (grep { $events[$_] } keys @{ $self->{events} }) {
		my ($got, $want) = ($events[$i], $self->{events}[$i]);
		$events[$i] = { %$want, $got->%{qw(ns cpu)} } if $got->{text} eq 'Overflow packet';
		$events[$i] = { %$got, $want->%{'text'} } if ($want->{text} // '') =~ /^hw: 1/;
	}
	return $self->check_events(\@events, $name);
}

sub bursts ($self, $row, $view, $end) {
	my @changes = @{ $self->{changes}{$row}{$view} // [] };
	my @ends = ((map { $_->[0] } @changes), $end);
	return map { [$changes[$_][0], $ends[$_ + 1], $changes[$_][1]] }
		grep { $changes[$_][1] ne '' } keys @changes;
}

# Only from the time when every CPU has been seen can a trace know all.
sub since_start ($self, @bursts) {
	return map { [max($_->[0], $self->{start}), @$_[1, 2]] }
		grep { $_->[1] > max($_->[0], $self->{start}) + $self->{slack} } @bursts;
}

sub check_view ($self, $trace, $view) {
	my (%rows, @got, @want) = rows_of($trace);
	for my $row (sort keys %rows) {
		my @lists = $IS_POINTS{$view}
			? ([$trace->changes($rows{$row}, $view)], $self->{points}{$row}{$view} // [])
			: map { [$self->since_start(@$_)] } [bursts_of($trace, $rows{$row}, $view)],
				[$self->bursts($row, $view, $trace->end)];
		push @got, map { [@$_, "on $row"] } @{ $lists[0] };
		push @want, map { [@$_, "on $row"] } @{ $lists[1] };
	}
	return ok !$trace->{types}{$view}, "no $TITLES{$view}, as there were none" if !@want;
	return $self->same_timed(\@got, \@want, $IS_POINTS{$view} ? 1 : 2, $TITLES{$view});
}

sub check_arrows ($self, $trace, $tag) {
	my %rows = rows_of($trace);
	my %names = reverse %rows;
	my @got = map { [$_->@{qw(sent received)}, @names{ $_->@{qw(from to)} }] } $trace->arrows($tag);
	my @want = grep { $rows{ $_->[2] } && $rows{ $_->[3] } } @{ $self->{arrows}{$tag} };
	return same_list(\@got, [sort { $a->[0] <=> $b->[0] } @want], "arrows with tag $tag");
}

# A test of each view, and of each kind of arrow.
sub check_trace ($self, $trace) {
	$self->check_view($trace, $_) for sort keys %TITLES;
	$self->check_arrows($trace, $_) for 1, 2;
	return;
}

1;
