# Seeds for gpu.c: logs of a benchmark that ran as a thread, and of one that ran as a process.
use v5.32;
use warnings;

use Carp qw(croak);

use Ptprv::GpuLog qw(random_log);

my $folder = shift;

srand 1;
for my $tid (0, 101) {
	open my $file, '>', "$folder/log$tid" or croak "cannot write in $folder: $!";
	print {$file} random_log({ tid => $tid, release => 1000 * $tid }, 2);
	close $file or croak "cannot write in $folder: $!";
}
