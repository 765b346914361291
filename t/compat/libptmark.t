# A program that was linked against the release's libptmark runs, with that library or with today's,
# and today's pt-record gets the same marks from it as the release's does.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Test::More;

use Ptprv::Live;
use Ptprv::Release;
use Ptprv::Test;

my ($OLD_LIB, $NEW_LIB) = (released('build/lib'), built('lib'));

sub symbols_of ($folder) {
	return [run(qw(nm -D --defined-only), "$folder/libptmark.so.1")->{out} =~ / ([A-Z] \S+)$/mg];
}

# The release's calls.c makes every call that its ptmark.h has.
sub link_program ($name, @libraries) {
	my $result = run(qw(cc -O2 -D_GNU_SOURCE), '-I' . released('build/include'), released('t/marked/calls.c'),
		@libraries, '-o', $name);
	BAIL_OUT("cannot link $name: $result->{err}") if $result->{status};
	return "./$name";
}

# The values that the program's own views take, row by row, without times or tids.
sub marks_in ($path) {
	my $trace = Ptprv::Trace->load($path);
	my @marks;
	for my $row ($trace->rows(2)) {
		for my $type (grep { /\A7500(?:010[0-5]|[235]\d{3})\z/ } sort keys %{ $row->{events} }) {
			push @marks, [$trace->{types}{$type}{title}, map { $_->[2] } $trace->bursts($row, $type)];
		}
	}
	return \@marks;
}

has_all(symbols_of($NEW_LIB), symbols_of($OLD_LIB), 'every symbol, in its version');

my $shared = link_program('shared', "-L$OLD_LIB", '-lptmark');
my $static = link_program('static', "$OLD_LIB/libptmark.a");
my @RECORD = qw(-q --only sched);
my $want;
if (!why_not_live()) {
	old_record({ env => { LD_LIBRARY_PATH => $OLD_LIB } }, @RECORD, $shared);
	old_report(qw(perf.data -o old.prv));
	$want = marks_in('old.prv');
}

sub check ($program, $folder) {
	my $how = { env => { LD_LIBRARY_PATH => $folder // '' } };
	like(run($how, 'ldd', $program)->{out}, qr{=> \Q$folder\E/libptmark}, 'it loads that library') if $folder;
	is_deeply([run($how, $program)->@{qw(status out err)}], [0, "0\n", ''], 'it runs alone');
SKIP: {
		skip why_not_live(), 3 if !$want;
		is_deeply([record($how, @RECORD, $program)->@{qw(status out)}], [0, "1\n"], "and under today's pt-record");
		convert('perf.data');
		same_list(marks_in('out.prv'), $want, 'with the same marks');
	}
	return;
}

subtest "the release's libptmark.so" => \&check, $shared, $OLD_LIB;
subtest "the release's libptmark.a" => \&check, $static, undef;
subtest "today's libptmark.so" => \&check, $shared, $NEW_LIB;

done_testing;
