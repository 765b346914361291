# Every call of ptmark.h is drawn as the program made it, however the program was built.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Marked;
use Ptprv::Test;

my ($WAITING, $MESSAGE, $VARIABLE, $JOB) = (75_000_101 .. 75_000_104);
my $source = source('t/marked/calls.c');
my ($shared, $static) = map { built("lib/libptmark.$_") } qw(so a);

my @api = sort { $a cmp $b } slurp(built('include/ptmark.h')) =~ /^(?!typedef)\w.* (ptmark_\w*[a-z])[(;]/mg;
for my $nm (['-D', $shared], ['-g', $static]) {
	my @names = run(qw(nm --defined-only), @$nm)->{out} =~ / [TBDR] (\w+)/g;
	same_list([sort grep { !/^ptmark_private_/ } @names], \@api, "nm $nm->[0]: only the API");
}
is_deeply([grep { !/^ld-/ } run(qw(readelf -d), $shared)->{out} =~ /NEEDED.*\[(.*)\]/g],
	['libc.so.6'], 'it needs only libc');
my $sources = slurp($source) . slurp(source('t/marked/trials.c'));
is_deeply([grep { $sources !~ /\b$_\b/i } @api], [], 'the programs use all of it');
is_deeply([grep { slurp(source('docs/marks.md')) !~ /\b$_\b/i } @api], [], 'the manual has all of it');

for my $level (qw(-O0 -O2)) {
	my $bare = compile($source, flags => [$level, '-DPTMARK_DISABLE'], libs => []);
	is(run($bare)->{status}, 0, "PTMARK_DISABLE needs no library at $level");
}

my %programs = (
	C99 => compile($source, cc => [qw(cc -std=c99 -pedantic)]),
	'C++' => compile($source, cc => [qw(c++ -x c++ -std=c++11 -pedantic)]),
	static => compile($source, flags => ['-O0'], libs => [$static]),
);
is(run($programs{C99})->{out}, "0\n", 'with no recorder it is inactive');

sub check_regions ($trace, $thread) {
	my @regions = @{ values_on($trace, $thread) };
	same_list([@regions[0 .. 12]], ['outer', 'step 0', 'even', 'step 0', 'outer', 'step 1', 'odd',
		'step 1', qw(outer wait spin wait outer)], 'regions nest');
	is($regions[13], 'None', 'one may be named as nothing is');
	like($regions[15], qr/^two.+lines\z/, 'a name stays on one line');
	like($regions[16], qr/^x(?:\303\251){50,499}(?!\303\251)/, 'a long one is cut');
	same_list([@regions[17 .. $#regions]], [('of the rank', 'of the fiber') x 2, 'last'],
		"a thread shows its fiber's");
	my @bursts = $trace->bursts($thread, $REGION);
	same_list([$trace->bursts($thread, $WAITING)], [[$bursts[9][0], $bursts[11][1], 'Waiting']],
		'waiting covers what is inside it');
	same_list(values_on($trace, $thread, $MESSAGE), [('hello') x 2], 'messages');
	same_list(values_on($trace, $thread, $VARIABLE), ['table', 'no global'], 'addresses');
	return;
}

sub check_jobs ($trace) {
	my @jobs = map { [$trace->bursts($trace->row($_), $JOB)] } 'link', 'link (2)';
	my $start = $jobs[0][0][0];
	my $us = sub ($time) { sprintf '%.1f', ($time - $start) / 1000 };
	same_list([map { [$us->($_->[0]), $us->($_->[1]), $_->[2]] } map { @$_ } @jobs],
		['0.0 3.0 first', '5.0 9.0 third', '1.0 6.0 second'], 'jobs that overlap get two rows');
	same_list([map { [$us->($_->{sent}), $us->($_->{received})] }
			grep { $_->{to}{name} eq 'link' } @{ $trace->{arrows} }],
		['3.0 5.0'], 'a dependence is an arrow');
	like($trace->{err}, qr/1 of the jobs .* ptmark_now/s, 'a time by the wrong clock is refused');
	return;
}

sub check_program ($program) {
	is(record_marks('--only=sched', $program)->{out}, "1\n", 'it is active');
	my $trace = convert('perf.data');
	my ($thread) = $trace->rows(2);
	my ($rank, $fiber) = map { $trace->row($_) } 'rank 3', 'reader 7';
	check_regions($trace, $thread);
	check_jobs($trace);
	for my $case (
		[$thread, 'I/O: disk', qw(read seek read)], [$thread, 'phase', 'setup'],
		[$thread, 'heat (K)', 125, 175, -125], [$thread, 'sum', 1, 2],
		[$thread, 'all (B)', 100, 200, 300, 400],
		[$rank, 'own', 1, 2], [$fiber, 'own', 10, 20],
		[$rank, 'Region', 'of the rank'], [$fiber, 'Region', 'of the fiber'],
	) {
		my ($row, $title, @want) = @$case;
		same_list(values_on($trace, $row, type_named($trace, $title)), \@want, $title);
	}
	like(slurp('out.pcf'), qr/heat \(K\)\nPRECISION 2$/m, 'decimals');
	like(join('', map { slurp($_) } 'out.pcf', glob 'out.cfg/*disk*'), qr/18, ?52, ?86.*101, ?67, ?33/s,
		'colours');
	return;
}

SKIP: {
	skip why_not_live(), 1 if why_not_live();
	subtest $_ => \&check_program, $programs{$_} for sort keys %programs;
}

done_testing;
