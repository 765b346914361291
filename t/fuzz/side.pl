# Seeds for side.c: recordings with every kind of side data, which has to say what the file lacks.
use v5.32;
use warnings;
no warnings 'portable';

use Ptprv::Simulator;

my $folder = shift;
my ($TRACING_DATA, $HOSTNAME, $ARCH) = (1, 3, 6);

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
	$data->save("$folder/" . ($pt ? 'pt' : 'tracepoints'),
		features => { map { $_ => undef } $TRACING_DATA, $HOSTNAME, $ARCH });
}
