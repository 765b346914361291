# Seeds for side.c: recordings with every kind of side data, which has to say what the file lacks.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';
no warnings 'portable';

use Ptprv::Simulator;

my $folder = shift;
my ($TRACING_DATA, $HOSTNAME, $ARCH) = (1, 3, 6);

my ($MARKS, $START, $PID) = (8, 1_000_000_000_000, 1000);

sub add_chunk ($data, $flags, $dropped, $words) {
	my $count = length($words) / 8;
	$data->side($MARKS, pack 'l<2 Q< V2 Q<3 a*', $PID, $PID, 0, $flags, $count, $count, $dropped,
		$START + 5000, $words);
	return;
}

sub definition ($kind, $id, $text, @numbers) {
	my $rest = pack 'Q<5 Z* Z* x!8', $id, (@numbers, (0) x 4)[0 .. 3], $text, 'detail';
	return pack 'V2 a*', 1 + length($rest) / 8, $kind, $rest;
}

sub mark ($op, $id, @more) {
	state $time = $START;
	return pack 'Q<*', @more << 62 | $op << 57 | $id, $time += 100, @more;
}

# One of each definition and mark in lib/formats/marks.h, and then a gap.
sub add_marks ($data) {
	add_chunk($data, 1, 0, join '', map { definition(@$_) } [1, 1, 'name'], [2, 2, 'channel'],
		[3, 3, 'counter', 2, 1], [4, 4, 'fiber', 7, 0, $PID], [5, 5, 'track'], [6, 6, '', 2, 1, 0xff],
		(map { [8, $_, '', 5, 1, $START + 100 * $_, $START + 900] } 1, 2), [9, 2, '', 1]);
	add_chunk($data, 0, 3, join '', map { mark(@$_) } [1, 1], [10, 4], [2, 1], [4, 2, 1], [5, 2],
		[6, 1], [7, 3, 1 << 62], [8, 3, 1 << 62], [9, 0, 0x5555_0000_3000], [3, 0], [10, 0]);
	return;
}

# A rank that sends to itself, with one of each step in lib/formats/mpi_steps.h.
sub add_mpi ($data) {
	my @steps = ([2, 1], [1, 2], [4, 3], [3, 1], [5, 2], [9, 4], [10, 4], [11, 4], [5, 4], [2, 5], [7, 5], [2, 6], [8, 6], [1, 7], [6, 7], [12, 0]);
	add_chunk($data, 1, 0, join '', map { definition(@$_) } [1, 20, 'MPI_Wait'], [1, 21, 'site'], [14, 22, '', 0, $PID], [15, 23, '', 1, 0, 0, 1]);
	add_chunk($data, 0, 0, join '', map { (mark(2, 20, 21), mark(13, $_->[1] << 8 | $_->[0], 1 << 32, 1, 8), mark(3, 0)) } @steps);
	return;
}

sub add_accounts ($data) {
	for my $time (map { $START + 20_000 * $_ } 0 .. 2) {
		$data->side(run_delay => $time, $PID, $PID, $time - $START);
		$data->side(throttle => $time, $time + 10_000, 500, 1000, 5000, $time, '/job');
		$data->side(steal => $time, 1, 1000, 9000, $time, $time);
	}
	$data->side(ending => $PID, 0, -1, 'SIGTERM');
	return;
}

# A function with another inlined in it, whose rule pops the return address; and a sample that goes through it.
sub add_code ($data) {
	my $rule = pack 'V2 (v2 l<)*', 1, 5, 2, 7, 8, 6, 0, 0, 3, 0, -8, 4, 0, 0, 7, 16, 0;
	$data->side(symbols => '/generated/code', pack 'x24 Q<6', 1, 0, 0, 0x1000, 0, 0);
	$data->side(code => '/generated/code', pack 'x24 Q< a* Q< a* Q< V*', 3, "inner\0outer\0a.c:1\0", 1, $rule,
		0x100, 1, 2, 1, 2, 3, 3, 0, 2, 2, 3, 3, 1);
	$data->mmap([$START, 0, $PID], '/generated/code', start => 0x10000, size => 0x1000);
	$data->attr('cpu-clock', type => 1, config => 0, registers => 3 << 7, sample => [qw(REGS_USER STACK_USER)]);
	$data->sample([$START + 9000, 0, $PID], 'cpu-clock', ip => 0x10100, registers => [0x8000, 0x10100], stack => pack('Q<', 0x10101) x 4);
	return;
}

for my $pt ({}, undef) {
	my $data = Ptprv::Simulator->new(cpus => 2, threads => 2, pt => $pt, tracepoints => !$pt,
		switch_records => !!$pt, variables => { counter => 0x5555_0000_3000 })->run(70)->finish->data;
	$data->side(fact => @$_) for [host => 'node1'], [boot => 'b1'], [arch => 'x86_64'], [cpus => '0-1'];
	$data->side(cpu => $_, 0, $_, 0) for 0, 1;
	$data->side(format => $_->{system}, $_->text) for map { $_->{format} // () } @{ $data->{attrs} };
	$data->side(clocks => ($_) x 4, 10) for 1e12, 2e12;
	# No build id, one segment, a function and a variable.
	$data->side(symbols => '/opt/generated/solver', pack('x24 Q<4', 1, 0, 0x1000, 0x1000)
		. pack('Q< (Q<2 V V)*', 2, 0x1000, 0x800, 0, 0, 0x3000, 8, 5, 1)
		. pack('Q</a', "main\0counter\0"));
	add_marks($data);
	add_mpi($data);
	add_accounts($data);
	add_code($data);
	$data->save("$folder/" . ($pt ? 'pt' : 'tracepoints'),
		features => { map { $_ => undef } $TRACING_DATA, $HOSTNAME, $ARCH });
}
