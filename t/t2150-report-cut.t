# A finished recording that was cut short says what that costs, and borrows the formats it lost.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Path qw(make_path);
use Test::More;

use Ptprv::Live;
use Ptprv::Script;
use Ptprv::Test;

sub recording ($kernel, @options) {
	my $data = Ptprv::Script->new(@options)->process(app => 10)->process(other => 20);
	$data->mmap([0, 0, -1, 0], '[kernel.kallsyms]_text', start => 1, size => 1, build_id => $kernel x 40);
	return $data->run(100, 0, 10)->run(200, 0, 20)->run(300, 0, 0);
}

# Keeps the header and the records.
sub cut ($whole, $path) {
	my ($offset, $size) = unpack 'x40 Q<2', slurp($whole);
	return spew($path, substr slurp($whole), 0, $offset + $size);
}

sub text (@args) { return [map { "$_->{ns} $_->{name} $_->{text}" } events(@args)] }

subtest 'before the formats' => sub {
	cut(recording('a')->save('whole.data'), 'cut.data');
	fails_with report('cut.data'), 0, qr/3 events cannot be drawn.*\n  Give --formats/, 'the cost is said';
	recording('a')->save('pipe.data', pipe => 1);
	make_path('tracing/events/sched/sched_switch');
	spew('tracing/events/sched/sched_switch/format', slurp('whole.data') =~ /(name: sched_switch.*?print fmt[^\n]*\n)/s);
	same_list text('cut.data', '--formats', $_), text('whole.data'), "--formats $_"
		for qw(whole.data pipe.data tracing);
	fails_with report('cut.data', '--formats', recording('b')->save('alien.data')), 0,
		qr/alien.data is not used.*another kernel.*3 events cannot/s, 'not those of another kernel';
	fails_with report(qw(whole.data --formats cut.data)), 1, qr/cut.data has no tracepoint formats/,
		'a lender that has none';
};

subtest 'on the host that recorded it' => sub {
	plan skip_all => why_not_live() if why_not_live();
	record(qw(-a --only sched -o live.data sleep 0.01));
	plan skip_all => "perf stores no kernel's build id here"
		if run(qw(perf script --show-mmap-events -i live.data))->{out} !~ /<\w{40}>.*kernel.kallsyms/;
	same_list text(cut('live.data', 'cut.data')), text('live.data'), 'tracefs is used unasked';
	like report('cut.data')->{err}, qr/using this host's/, 'and that is said';
};

subtest 'within the side data' => sub {
	my $data = recording('a', cmdline => [qw(perf record -a --control), 'fd:0,1']);
	my ($bare, $whole) = ($data->bytes, $data->side(program => 10, -1)->side(program => 99, -1)->bytes);
	for my $lost (1, 24, 30) {
		my $trace = convert(spew('cut.data', substr $whole, 0, -$lost));
		like $trace->{err}, qr/cut short in pt-record's side data/, "$lost bytes are missed";
		is scalar $trace->rows(2), 1, 'and the program is still known';
	}
	fails_with report('--strict', spew('cut.data', substr $whole, 0, length($bare) + $_)), 1,
		qr/side data.*--strict/s, "--strict, with $_ bytes left" for 3, 24, 30;
	fails_with report(spew('cut.data', $bare)), 0, qr/program is unknown\n.*--program/, 'none is left';
	like report($data->save('injected.data', side => '', cmdline => [qw(perf inject)]))->{err},
		qr/program is unknown/, 'as after perf inject';
	unlike report(qw(cut.data --program app))->{err}, qr/unknown/, 'and the advice is taken';
};

done_testing;
