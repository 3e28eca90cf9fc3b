//! What a file has beside its bytes, which the file that replaces it must have too.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

#[cfg(unix)]
pub fn copy(original: &Path, metadata: &Metadata, staged: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    /// Linux keeps a file's access control list in this attribute.
    const ACL: &str = "system.posix_acl_access";

    // Only root can give a file away; anyone else keeps the group if they are in it.
    let _ = fchown(staged, Some(metadata.uid()), Some(metadata.gid()))
        .or_else(|_| fchown(staged, None, Some(metadata.gid())));
    // A new file inherits its folder's default list, which the original may lack.
    let _ = staged.remove_xattr(ACL);
    // A file system that cannot list attributes has none.
    for name in xattr::list(original).into_iter().flatten() {
        let copied = xattr::get(original, &name)
            .and_then(|value| value.map_or(Ok(()), |value| staged.set_xattr(&name, &value)));
        // The system gives out security labels by itself, and may not let us.
        if name == ACL || name.as_encoded_bytes().starts_with(b"user.") {
            copied?;
        }
    }
    staged.set_permissions(metadata.permissions())
}

#[cfg(not(unix))]
pub fn copy(_original: &Path, metadata: &Metadata, staged: &File) -> io::Result<()> {
    staged.set_permissions(metadata.permissions())
}
