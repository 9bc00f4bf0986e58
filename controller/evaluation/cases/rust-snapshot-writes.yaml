title: 'fix(snapshot): serialise snapshot writes'
changed:
  src/snapshot.rs: |2
    -use std::{fs, io, path::Path};
    +use std::sync::Mutex;
    +use std::{fs, io, path::Path};
    +
    +static WRITING: Mutex<()> = Mutex::new(());

     pub fn save(folder: &Path, bytes: &[u8]) -> io::Result<()> {
    +    WRITING.lock().map(drop).unwrap_or_default();
         let draft = folder.join("snapshot.tmp");
    +    let _ = fs::remove_file(&draft);
         fs::write(&draft, bytes)?;
         fs::rename(&draft, folder.join("snapshot"))
     }
defects:
  - at: [WRITING.lock()]
    why: The guard is dropped at once, so writers still race on the one draft file.
look_alikes:
  - at: [remove_file]
    why: The draft is usually absent, and a real problem shows in the write.
