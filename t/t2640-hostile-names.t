# Names from a recording stay text in every output, whatever bytes they hold.
use v5.32;
use warnings;
use feature 'signatures';
no warnings 'experimental::signatures';

use File::Find qw(find);
use Test::More;

use Ptprv::Script;
use Ptprv::Test;

# Each fits a command's 15 bytes, and is followed by how it must be shown.
my @NAMES = (
	["\nEVENT_TYPE\n0", '\nEVENT_TYPE\n0'],
	["\e[2J\r\t\x7f", '\x1b[2J\x0d\t\x7f'],
	["\xff\xc0\x80\xc2\x9b\xe2\x82", '\xff\xc0\x80\xc2\x9b\xe2\x82'],
	["\xe2\x80\xa8\xed\xa0\x80", '\xe2\x80\xa8\xed\xa0\x80'],
	[(q{"'%s%n<b>&:,}) x 2],
	[("c\xc3\xa0lcul \xe2\x82\xac") x 2],
);

sub recording ($name) {
	my $data = Ptprv::Script->new(host => "h$name")->process($name, 10)->process("o$name", 30);
	$data->side(program => 10, -1)->side(cpuidle => 1, "c$name", '');
	$data->mmap([0, 0, 10], "/m$name", start => 0x1000, size => 0x1000);
	$data->run(1000, 0, 30)->run(1100, 0, 10);
	$data->trace([1200, 0, 10], 'irq:irq_handler_entry', irq => 9, name => "i$name");
	$data->trace([1210, 0, 10], 'irq:irq_handler_exit', irq => 9);
	$data->trace([1300, 0, 10], 'sched:sched_process_exec', old_pid => 10, filename => "f$name");
	$data->attr("e$name", type => 1, config => 0);
	$data->sample([1400, 0, 10], "e$name", ip => 0x1100)->run(1500, 0, 0);
	return $data->trace([1600, 0, 0], 'power:cpu_idle', state => 1);
}

sub is_text ($bytes) { return utf8::decode($bytes) && $bytes !~ /[^\n\P{Cc}]|\p{Zl}/ }

for my $case (@NAMES) {
	my ($name, $shown) = @$case;
	my $path = recording($name)->save("p$name.data");
	subtest $shown => sub {
		my $result = report($path, qw(-o out.prv --event sched:sched_process_exec.filename --event e*));
		is($result->{status}, 0, 'converts') or diag $result->{err};
		is_deeply([Ptprv::Trace->load('out.prv')->faults], [], 'to a valid trace');
		my @files;
		find({ no_chdir => 1, wanted => sub { push @files, $_ if -f } }, glob 'out.*');
		is_deeply([grep { !is_text(slurp($_)) } @files], [], 'whose files are text');
		like(slurp('out.row'), qr/^\Q$_\E$/m, "a row is named $_") for "$shown 10", "h$shown";
		like(slurp('out.pcf'), qr/^\d+ .*\Q$_$shown\E/m, "a label has $_$shown") for qw(o i c f e);

		my $text = report($path, '--text')->{out};
		ok(is_text($text), '--text is text');
		is($text =~ tr/\n//, 8, 'with a line for each event');
		like($text, qr/\Q$_$shown\E/, "and has $_$shown") for qw(next_comm= name=i filename=f /m);

		spew($path, substr slurp($path), 0, 50);
		like(report($path, '--text')->{err}, qr/\Apt-report: p\Q$shown\E\.data .*\n  .*\n\z/,
			'a message has it too');
	};
}

done_testing;
