# Symbols outlive the binary: pt-record stores them, and --symfs serves files made by plain perf.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use Cwd qw(getcwd);
use File::Copy qw(copy);
use File::Path qw(make_path);
use Test::More;

use Ptprv::Live;
use Ptprv::Test;

plan skip_all => why_not_live() if why_not_live();

# A name alone would not change the build id.
sub build ($function, $loops) {
	spew('app.c', "void $function(void) { for (volatile int i = 0; i < $loops; i++); }\n",
		"int main(void) { $function(); }\n");
	my $cc = run(qw(cc app.c -o app), '-Wl,--build-id');
	return $cc->{status} && BAIL_OUT("cc failed: $cc->{err}");
}

# The function of the program that has the most samples.
sub busiest (@args) {
	my %samples;
	$samples{$_}++ for map { $_->{text} =~ m{ (\S+) \(.*/app\)\z} } events(@args);
	return (sort { $samples{$b} <=> $samples{$a} } keys %samples)[0];
}

build(original => 30_000_000);
is(record(qw(--only sched -e cpu-clock -o ours.data ./app))->{status}, 0, 'pt-record records');
is(run(qw(perf record -N --no-bpf-event -e cpu-clock:u -o plain.data ./app))->{status}, 0, 'as does perf');
is(busiest($_), 'original', "$_ has its function") for qw(ours.data plain.data);
make_path('root' . getcwd);
copy('app', 'root' . getcwd) or BAIL_OUT("cannot copy: $!");

for my $fate (qw(rebuilt deleted)) {
	$fate eq 'rebuilt' ? build(impostor => 1) : unlink 'app';
	is(busiest('ours.data'), 'original', "$fate: pt-record's file has it still");
	is(busiest('plain.data'), '[unknown]', "perf's names none");
	is(busiest(qw(plain.data --symfs root)), 'original', 'but for --symfs');
}

done_testing;
