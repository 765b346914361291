# The perf script extension: by hand, through its wrappers and as an engine, perf's decoder gives
# the very trace that ours does, and no failure passes for success.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Basename qw(basename);
use File::Path qw(remove_tree);
use Test::More;

use Ptprv::Live;
use Ptprv::Simulator;
use Ptprv::Test;

my $PERF = { env => { PERF_EXEC_PATH => built('libexec/ptprv') } };
my @BY_HAND = qw(perf script --itrace=qpw --dlfilter ptprv.so);

my %WAYS = (
	'--engine perf' => sub ($in) { report(qw(--engine perf -o got.prv), $in) },
	'on a pipe' => sub ($in) { report({ stdin => $in }, qw(--engine perf -o got.prv -)) },
	'by hand' => sub ($in) { run($PERF, @BY_HAND, '-i', $in, '--dlarg', '-o got.prv') },
	'by hand, naming the file' =>
		sub ($in) { run($PERF, @BY_HAND, "-i$in", map { ('--dlarg', $_) } $in, '-o', 'got.prv') },
	'the wrapper' => sub ($in) { run($PERF, qw(perf script report ptprv -o got.prv -i), $in) },
);

sub records ($path) { return [grep { !/^#Paraver/ } split /\n/, slurp($path)] }

sub same_trace ($input, @ways) {
	convert($input);
	for my $way (@ways) {
		unlink 'got.prv';
		my $result = $WAYS{$way}->($input);
		is $result->{status}, 0, "$way succeeds" or diag $result->{err};
		is $result->{out} . ($result->{err} =~ /perf gave.*/ ? $result->{err} : ''), '',
			'with nothing missing or printed';
		same_list records('got.prv'), records('out.prv'), 'and the same records';
	}
	return;
}

my $seed = $ENV{PTPRV_SEED} // 1;
for my $timing (qw(tsc mtc)) {
	subtest "\U$timing\E, tracepoints and overflows" => sub {
		my $machine = Ptprv::Simulator->new(seed => $seed++, overflows => 1, pt => { timing => $timing });
		same_trace($machine->run(4000)->finish->data->save('pt.data'), sort keys %WAYS);
	};
}
for my $file (grep { !/-cyc\./ } shared('pt/*.data')) {
	subtest basename($file) => sub { same_trace($file, '--engine perf') };
}

subtest 'perf inject' => sub {
	my $machine = Ptprv::Simulator->new(seed => $seed, pt => { timing => 'mtc' });
	$machine->run(2000)->finish->data->save('whole.data');
	is run(qw(perf inject --itrace=qpw -i whole.data -o injected.data))->{status}, 0, 'runs';
	my ($got, $want) = map {
		[sort map { "@$_{qw(ns cpu tid name text)}" =~ s/ pwre \K.*//r } grep { $_->{name} !~ /:/ } events($_)]
	} qw(injected.data whole.data);
	same_list $got, $want, 'and its file has the same PT events';
	like convert('injected.data')->{err}, qr/older C-state for a PWRE/, 'with a word on the wrong ones';
	same_trace('injected.data', '--engine perf', 'by hand');
};

remove_tree(glob 'got.*');
fails_with run($PERF, @BY_HAND, qw(-i pt.data --dlarg), '-o absent/got.prv'), 1, qr/cannot write/,
	'a failure by hand';
fails_with run($PERF, @BY_HAND, qw(-i pt.data --dlarg --nonsense)), 2, qr/unknown option/,
	'wrong usage by hand';
fails_with run($PERF, qw(perf script report ptprv -i pt.data -o absent/got.prv)), 1, qr/cannot write/,
	'a failure in the wrapper';
fails_with run($PERF, qw(perf script report ptprv -i pt.data --strict -o got.prv)), 1, qr/--strict/,
	'loss under --strict';
fails_with report(qw(--engine perf --perf false pt.data -o got.prv)), 1, qr/perf script failed/,
	'a perf that fails';
fails_with report(qw(--engine perf --perf true pt.data -o got.prv)), 1, qr/perf script failed/,
	'a perf that sends nothing';
fails_with report(qw(--engine perf --perf ./absent pt.data -o got.prv)), 1, qr/cannot run/, 'no perf';
fails_with report(qw(--engine other)), 2, qr/native or perf/, 'no such engine';
is_deeply [glob 'got.*'], [], 'none of which leaves a file';

like run($PERF, qw(perf script --itrace=qw --dlfilter ptprv.so -i pt.data))->{err},
	qr/perf gave 0 of the \d+ pwre events/, 'events that perf was not asked for are missed aloud';

SKIP: {
	skip why_not_live(), 4 if why_not_live();
	my $example = built('examples/pipeline');
	is run($PERF, qw(perf script -a record ptprv --without irq -e page-faults -o live.data), $example)
		->{status}, 0, "the wrapper records, with pt-record's options";
	is scalar convert('live.data')->rows(2), 4, "the example's threads";
	run($PERF, qw(perf script ptprv), $example);
	is scalar Ptprv::Trace->load('perf.prv')->rows(2), 4, 'and both run in one command';
}

done_testing;
