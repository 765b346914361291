# The marks that --mpi would write for a job that a test dictates. Rank r is the process 100 + r.
# Communicator 1 is the world, and 2 is a duplicate of it.
package Ptprv::MpiJob;

use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use List::Util qw(any max);

use Ptprv::Cluster;
use Ptprv::Script;

my ($MARKS, $DEFINITIONS, $NAME, $RANK, $COMMUNICATOR) = (8, 1, 1, 14, 15);
my ($BEGIN_WAITING, $END, $STEP) = (2, 3, 13);
my %KIND = (send => 1, post => 2, received => 3, probed => 4, done => 5, freed => 6, cancelled => 7, abandoned => 8,
	collective => 9, volume => 10, source => 11, unknown => 12);
my %SHAPE = (all => 0, from_root => 1, to_root => 2, lower => 3, neighbours => 4);
my ($BLOCKING, $SYNCHRONOUS) = (1, 2);
my $FIRST_PID = 100;

# Names get their ids from $first_id on, which leaves the lower ones to other marks.
sub new ($class, $ranks, $first_id = 1) {
	return bless { size => $ranks, ranks => [map { +{} } 1 .. $ranks], names => {}, first_id => $first_id }, $class;
}

sub id_of ($self, $name) { return $self->{names}{$name} //= $self->{first_id} + keys %{ $self->{names} } }

# Does the library's counting for a step: [kind, serial => ..., comm, peer, tag, bytes, shape, synchronous].
sub words_of ($own, $kind, %step) {
	my ($comm, $peer, $tag) = ($step{comm} // 1, $step{peer} // 0, $step{tag} // 0);
	my $is_blocking = !$step{serial} && $kind ne 'probed';
	my $serial = $step{serial} // ($own->{serial} += $kind ne 'volume');
	my $ordinal = $SHAPE{ $step{shape} // 'all' };
	$ordinal = ++$own->{sent}{$peer} if $kind eq 'send';
	$ordinal = $own->{received}{$peer} += $kind eq 'received' if $kind =~ /received|probed/;
	$tag = $own->{collectives}{$comm}++ if $kind eq 'collective';
	$own->{open}{$comm} += $kind eq 'post' ? 1 : -1 if !$is_blocking && $kind =~ /post|received|cancelled/;
	my $flags = ($is_blocking ? $BLOCKING : 0) | ($step{synchronous} ? $SYNCHRONOUS : 0);
	return [3 << 62 | $STEP << 57 | $serial << 8 | $flags << 4 | $KIND{$kind}, $comm << 32 | $peer & 0xffff_ffff,
		($tag & 0xffff_ffff) << 32 | ($own->{open}{$comm} // 0) << 20 | $ordinal, $step{bytes} // 0];
}

# The serial number for an operation that is not blocking.
sub request ($self, $rank) { return ++$self->{ranks}[$rank]{serial} }

# @span is [begin, end, site, thread], and the main thread is 0. A call without an end never returns.
sub call ($self, $rank, $name, $span, @steps) {
	my ($own, $begin, $end, $site, $thread) = ($self->{ranks}[$rank], @$span);
	push @{ $own->{marks}[ $thread // 0 ] },
		[$begin, 1 << 62 | $BEGIN_WAITING << 57 | $self->id_of("MPI_$name"), $self->id_of($site // 'main')],
		(map { [$begin, words_of($own, @$_)->@*] } @steps), $end ? [$end, $END << 57] : ();
	$self->{end} = max($self->{end} // 0, $end // $begin);
	return $self;
}

# The rank loses its marks from one time up to another.
sub gap ($self, $rank, @span) {
	push @{ $self->{ranks}[$rank]{gaps} }, \@span;
	return $self;
}

sub is_lost ($self, $rank, $ns) { return any { $ns >= $_->[0] && $ns < $_->[1] } @{ $self->{ranks}[$rank]{gaps} // [] } }

sub definition ($kind, $id, $text, @numbers) {
	my $rest = pack 'Q<5 Z* Z* x!8', $id, (@numbers, (0) x 4)[0 .. 3], $text, $text =~ /^MPI_|^\z/ ? '' : "$text.c:1";
	return pack 'V2 a*', 1 + length($rest) / 8, $kind, $rest;
}

sub add_chunk ($data, $ids, $flags, $dropped_at, $words) {
	my $count = length($words) / 8;
	return $data->side($MARKS, pack 'l<2 x8 V2 Q<3 a*', @$ids, $flags, $count, $count,
		!$flags && $dropped_at ? 1 : 0, $dropped_at, $words);
}

# Adds a rank's marks to a recording. @raw turns the job's times into its CLOCK_MONOTONIC_RAW.
sub add_rank ($self, $data, $rank, $raw = sub ($ns) { $ns }) {
	my ($own, $pid) = ($self->{ranks}[$rank], $FIRST_PID + $rank);
	add_chunk($data, [$pid, $pid], $DEFINITIONS, 0, join '',
		(map { definition($NAME, $self->{names}{$_}, $_) } sort keys %{ $self->{names} }),
		definition($RANK, 1000 + $rank, '', $rank, $pid),
		map { definition($COMMUNICATOR, 2000 + $_, '', $_, $rank, $rank, $self->{size}) } 1, 2);
	for my $thread (keys @{ $own->{marks} }) {
		my @marks = grep { !$self->is_lost($rank, $_->[0]) } @{ $own->{marks}[$thread] };
		for my $gap (@{ $own->{gaps} // [] }, undef) {
			my $words = '';
			while (@marks && (!$gap || $marks[0][0] < $gap->[0])) {
				my ($ns, $head, @more) = @{ shift @marks };
				$words .= pack 'Q<*', $head, $raw->($ns), @more;
			}
			add_chunk($data, [$pid, $pid + 1000 * $thread], 0, $gap ? $raw->($gap->[0]) : 0, $words);
		}
	}
	return $data;
}

# One node, on which each rank runs from time 1 on a CPU of its own. @more may add to its schedule.
sub save ($self, $path, %how) {
	my @ranks = @{ $how{ranks} // [0 .. $self->{size} - 1] };
	my $data = Ptprv::Script->new(cpus => $self->{size})->side(clocks => (1) x 4, 0)->side(clocks => (1 << 50) x 4, 0);
	$data->process(app => $FIRST_PID + $_)->run(1, $_, $FIRST_PID + $_) for @ranks;
	$how{more}->($data) if $how{more};
	$data->run($self->{end} + 1000, $_, 0, 'X') for @ranks;
	$self->add_rank($data, $_) for @ranks;
	return $data->save($path);
}

# The same with so many ranks on each node. @path gives the file for a node's number. Gives the files.
sub save_nodes ($self, $per_node, $path) {
	my @files;
	for my $number (0 .. $self->{size} / $per_node - 1) {
		my $node = Ptprv::Cluster->new(host => "n$number", cpus => $per_node, uptime => ($number + 1) * 1_000_000_007);
		$node->reads(0)->reads($self->{end} + 1_000_000);
		for my $cpu (0 .. $per_node - 1) {
			my $rank = $number * $per_node + $cpu;
			$node->side(program => $FIRST_PID + $rank, $rank)->process(app => $FIRST_PID + $rank);
			$node->run($node->own(1), $cpu, $FIRST_PID + $rank)->run($node->own($self->{end} + 1000), $cpu, 0, 'X');
			$self->add_rank($node, $rank, sub ($ns) { $node->raw($ns) });
		}
		push @files, $node->save($path->($number));
	}
	return @files;
}

1;
